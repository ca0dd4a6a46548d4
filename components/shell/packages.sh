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
    install_with_apt "${missing[@]}" || refuse_if_locked
  else
    quietly "$(command -v dnf || echo yum)" install -y "${missing[@]}"
  fi || fail "cannot install ${missing[*]}: $(said 3)"$'\n'"Repair the host's package sources, then rerun pulumi up."
}

# Waits up to LOCK_SECONDS for another process's lock.
install_with_apt() {
  local -x DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  local end=$((SECONDS + ${LOCK_SECONDS:-300}))
  retry $((end - SECONDS)) update_unless_locked || return 1
  retry $((end - SECONDS)) install_unless_locked "$@" && [[ $INSTALLED ]]
}

# apt's own patience covers only one of its locks.
install_unless_locked() {
  INSTALLED=
  if quietly apt-get install -y --no-install-recommends "$@" 9>&-; then INSTALLED=yes; elif is_locked; then return 1; fi
}

is_locked() {
  grep -q 'Could not get lock' "$WORK/said"
}

refuse_if_locked() {
  is_locked || return 1
  fail "waited ${LOCK_SECONDS:-300} s for another package manager: $(grep -m1 'Could not get lock' "$WORK/said")." \
    "Let that process end, then rerun pulumi up."
}

# One broken source fails an update, and the packages may well be in another, so only a held lock counts.
update_unless_locked() {
  quietly apt-get update || ! is_locked
}
