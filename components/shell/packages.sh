#!/bin/bash
# Distribution packages, for the few tools that upstream ships no archive of.
source ../../survey/host/family.sh
source ./fail.sh

# need_packages COMMAND... installs the package of each missing command.
need_packages() {
  local command missing=()
  for command in "$@"; do has "$command" || missing+=("${PACKAGES[$command]:-$command}"); done
  ((${#missing[@]} > 0)) || return 0
  [[ -n $FAMILY ]] || fail "lacks ${missing[*]}, and Muster does not know its package manager. Install that by hand."
  add_packages "Repair the host's package sources" "${missing[@]}"
}

# add_packages REMEDY PACKAGE...
add_packages() {
  step "installing ${*:2}"
  LOCK_END=$((SECONDS + LOCK_SECONDS))
  install_packages "${@:2}" || fail_fixable "cannot install ${*:2}: $(last_output 3)" "$1"
}

# Retries a package manager while another holds a lock. apt itself waits for only one of its locks, and dnf for ever.
when_unlocked() {
  local holder told=
  until quietly "$@" 8>&- 9>&-; do
    holder=$(grep -m1 -E "$LOCKED" "$WORK/output") || return 1
    ((SECONDS < LOCK_END)) ||
      fail_fixable "waited $LOCK_SECONDS s for another package manager: $holder. Let that process end"
    [[ $told ]] || say "waiting for another package manager"
    told=yes
    sleep 1
  done
}
