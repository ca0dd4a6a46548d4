#!/bin/bash
# Distribution packages, for the few tools that upstream ships no archive of.
source ../../ssh/common.sh

# need_packages COMMAND:DEBIAN_PACKAGE:RHEL_PACKAGE... installs the packages of those commands that are missing.
need_packages() {
  local need command debian rhel missing=()
  for need in "$@"; do
    IFS=: read -r command debian rhel <<<"$need"
    if has "$command"; then continue; elif has apt-get; then missing+=("$debian"); else missing+=("$rhel"); fi
  done
  ((${#missing[@]} > 0)) || return 0
  step "installing ${missing[*]}"
  local -x DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  LOCK_END=$((SECONDS + ${LOCK_SECONDS:=300}))
  if has apt-get; then
    # One broken source fails an update, and the packages may well be in another.
    when_unlocked apt-get update || true
    when_unlocked apt-get install -y --no-install-recommends "${missing[@]}"
  else
    when_unlocked "$(command -v dnf || echo yum)" install -y --setopt=exit_on_lock=True "${missing[@]}"
  fi || fail "cannot install ${missing[*]}: $(last_output 3)"$'\n'"Repair the host's package sources, then rerun pulumi up."
}

# Runs a package manager, and again while another holds a lock. apt's own patience covers only one of its locks, and
# dnf's has no end.
when_unlocked() {
  local holder told=
  until quietly "$@" 9>&-; do
    holder=$(grep -m1 -E 'Could not get lock|locked by' "$WORK/output") || return 1
    ((SECONDS < LOCK_END)) ||
      fail "waited $LOCK_SECONDS s for another package manager: $holder. Let that process end, then rerun pulumi up."
    [[ $told ]] || echo "$HOST: waiting for another package manager" >&2
    told=yes
    sleep 1
  done
}
