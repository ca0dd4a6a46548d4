#!/bin/bash
# Changes to firewalld, ufw and SELinux. Each is made only if a setting asks for it.
source ../../survey/host/guards.sh
source ./files.sh

make_selinux_permissive() {
  local config=/etc/selinux/config
  selinux_enforces || return 0
  step "making SELinux permissive"
  [[ ! -f $config ]] || put "$config" "$(sed -E 's/^SELINUX=.*/SELINUX=permissive/' "$config")"$'\n'
  quietly setenforce 0 || fail_fixable "cannot make SELinux permissive: $(last_output 1). Do it by hand"
}

# Adds FIREWALL_RULES, each port=PORTS/PROTOCOL, protocol=NAME, source=RANGE or vrrp=GROUP.
open_firewall() {
  ((${#FIREWALL_RULES[@]} > 0)) || return 0
  if firewalld_runs; then open_firewalld; fi
  if ufw_is_on; then open_ufw; fi
}

# ufw has no rule for IP protocol 4. Calico lets that in by itself.
open_ufw() {
  local rule value owners
  step "opening ports in ufw"
  owners=$(ufw show added | sed -E "s/ comment '.*//; s/^ufw [a-z]+ (log(-all)? )?//")
  for rule in "${FIREWALL_RULES[@]}"; do
    value=${rule#*=}
    case $rule in
      port=*) rule=${value/-/:} ;;
      source=*) rule="from $value" ;;
      vrrp=*) rule="to $value" ;;
      *) continue ;;
    esac
    # It would take the place of a rule for the same traffic, even of one that denies it.
    if grep -qxF "$rule" <<<"$owners"; then continue; fi
    echo "$rule" >>"$STATE/ufw"
    # shellcheck disable=SC2086 # A rule is one word or two.
    quietly ufw allow $rule || fail_fixable "ufw allow $rule failed: $(last_output 1). Fix that"
  done
}

# It never reloads firewalld, which would drop the rules that the owner has not made permanent.
open_firewalld() {
  local rule device zone own
  step "opening ports in firewalld"
  device=$(ip -o -4 address show to "${ADDRESS:?}/32" | awk 'NR == 1 { print $2 }')
  own=$(firewall-cmd "--get-zone-of-interface=$device" 2>/dev/null) || own=$(firewall-cmd --get-default-zone)
  for rule in "${FIREWALL_RULES[@]}"; do
    [[ $rule != vrrp=* ]] || rule=protocol=112
    if [[ $rule == source=* ]]; then zone=trusted; else zone=$own; fi
    if ! quietly firewall-cmd --permanent "--zone=$zone" "--query-$rule"; then
      echo "$zone $rule" >>"$STATE/firewall"
      add_rule --permanent "--zone=$zone" "--add-$rule"
    fi
    add_rule "--zone=$zone" "--add-$rule"
  done
}

add_rule() {
  quietly firewall-cmd "$@" || fail_fixable "firewall-cmd $* failed: $(last_output 1). Fix that"
}

# Removes only what Muster added.
close_firewall() {
  local zone rule words
  if [[ -f $STATE/ufw ]]; then
    while read -ra words; do quietly ufw delete allow "${words[@]}" || true; done <"$STATE/ufw"
  fi
  [[ -f $STATE/firewall ]] || return 0
  while read -r zone rule; do
    quietly firewall-cmd --permanent "--zone=$zone" "--remove-$rule" || true
    quietly firewall-cmd "--zone=$zone" "--remove-$rule" || true
  done <"$STATE/firewall"
}
