#!/bin/bash
# Writes files so that a reset can undo it. $STATE/ledger lists them, and $STATE/originals keeps what they replaced.
source ./fail.sh

# Notes that PATH is Muster's from now on, keeping what the owner had there.
claim() {
  local path=$1
  : "${STATE:?}"
  mkdir -p "$(dirname "$path")"
  ! grep -qsxF -- "$path" "$STATE/ledger" || return 0
  if [[ -e $path || -L $path ]]; then keep_original "$path"; fi
  echo "$path" >>"$STATE/ledger"
}

keep_original() {
  mkdir -p "$STATE/originals$(dirname "$1")"
  cp -a --remove-destination "$1" "$STATE/originals$1"
}

# put PATH TEXT [MODE]. A change is noted on disk, so that a run that was interrupted still restarts
# what reads the file.
put() {
  claim "$1"
  if printf '%s' "$2" | cmp -s - "$1"; then return 0; fi
  echo "$1" >>"$STATE/changed"
  # Renamed into place, so a dropped connection leaves no partial file.
  (umask 077 && printf '%s' "$2" >"$1.new")
  chmod "${3:-644}" "$1.new"
  mv -f "$1.new" "$1"
}

# changed PATTERN: whether `put` changed such a path since the last `forget_changes`.
changed() {
  grep -qs -- "$1" "$STATE/changed"
}

forget_changes() {
  rm -f "$STATE/changed"
}

link() {
  claim "$2"
  ln -sfn "$1" "$2"
}

# Restores what was at PATH before `claim`, and stops tracking it.
release() {
  grep -qsxF -- "$1" "$STATE/ledger" || return 0
  rm -f "$1"
  if [[ -e $STATE/originals$1 || -L $STATE/originals$1 ]]; then mkdir -p "${1%/*}/" && cp -a "$STATE/originals$1" "$1"; fi
  grep -vxF -- "$1" "$STATE/ledger" >"$STATE/ledger.new" || (($? == 1))
  mv "$STATE/ledger.new" "$STATE/ledger"
  rm -f "$STATE/originals$1"
}

release_all() {
  local path
  [[ -f $STATE/ledger ]] || return 0
  while IFS= read -r path; do release "$path"; done <"$STATE/ledger"
}
