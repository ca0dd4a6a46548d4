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
  if has apt-get; then
    install_with_apt "${missing[@]}"
  else
    quietly "$(command -v dnf || echo yum)" install -y "${missing[@]}"
  fi || fail "cannot install ${missing[*]}: $(said 3)"$'\n'"Repair the host's package sources, then rerun pulumi up."
}

# Waits for another process's lock. After five minutes, apt's own message names the holder.
install_with_apt() {
  local -x DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  retry 300 update_unless_locked || return 1
  quietly apt-get -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "$@" 9>&-
}

# One broken source fails an update, and the packages may well be in another, so only a held lock counts.
update_unless_locked() {
  quietly apt-get update || ! grep -q 'Could not get lock' "$WORK/said"
}
