#!/bin/bash
# Distribution packages, for the few tools that upstream ships no archive of.
source ../../survey/host/family.sh

# need_packages COMMAND... installs the packages of those commands that are missing.
need_packages() {
  local command missing=()
  for command in "$@"; do has "$command" || missing+=("${PACKAGES[$command]:-$command}"); done
  ((${#missing[@]} > 0)) || return 0
  [[ -n $FAMILY ]] || fail "lacks ${missing[*]}, and Muster does not know its package manager. Install that by hand."
  step "installing ${missing[*]}"
  LOCK_END=$((SECONDS + LOCK_SECONDS))
  install_packages "${missing[@]}" ||
    fail "cannot install ${missing[*]}: $(last_output 3)"$'\n'"Repair the host's package sources, then rerun pulumi up."
}

# Runs a package manager, and again while another holds a lock. apt's own patience covers only one of its locks, and
# dnf's has no end.
when_unlocked() {
  local holder told=
  until quietly "$@" 9>&-; do
    holder=$(grep -m1 -E "$LOCKED" "$WORK/output") || return 1
    ((SECONDS < LOCK_END)) ||
      fail "waited $LOCK_SECONDS s for another package manager: $holder. Let that process end, then rerun pulumi up."
    [[ $told ]] || echo "$HOST: waiting for another package manager" >&2
    told=yes
    sleep 1
  done
}
