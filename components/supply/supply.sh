#!/bin/bash
# Without INBOX, reports which FILES the host lacks, and makes a folder for LOGIN to upload them to, each named by its
# checksum. With it, checks them and moves them into place.
source ../../survey/kubernetes/node.sh
source ../shell/bundle.sh

has_checksum() {
  [[ -f $1 && $(sha256sum <"$1") == "$2 "* ]]
}

is_installed() {
  [[ -n $1 ]] && { [[ -d /opt/muster/$1 ]] || { [[ $1 == *:* ]] && has crictl && crictl inspecti "$1" &>/dev/null; }; }
}

report_lacking() {
  local i inbox
  for i in "${!FILES[@]}"; do
    is_installed "${FILES_UNLESS[i]}" || has_checksum "$BUNDLE/${FILES_PATH[i]}" "${FILES_SUM[i]}" || echo "${FILES_PATH[i]}"
  done >"$WORK/lacking"
  [[ -s $WORK/lacking ]] || return 0
  mkdir -p "$BUNDLE"
  # A killed run may have left one.
  find "$BUNDLE" -maxdepth 1 -name 'inbox.*' -mmin +60 -exec rm -rf {} +
  inbox=$(mktemp -d -p "$BUNDLE" inbox.XXXXXX)
  chown "$LOGIN" "$inbox"
  fact inbox <<<"$inbox"
  fact lacking <"$WORK/lacking"
}

install_files() {
  local i path sum
  chown -R root "$INBOX"
  for i in "${!FILES[@]}"; do
    path=${FILES_PATH[i]} sum=${FILES_SUM[i]}
    [[ -f $INBOX/$sum ]] || continue
    has_checksum "$INBOX/$sum" "$sum" || fail_fixable "$path arrived damaged. Check that /var/lib has room"
    mkdir -p "$BUNDLE/${path%/*}"
    # Two files may have one checksum.
    ln -f "$INBOX/$sum" "$BUNDLE/$path"
  done
  rm -rf "$INBOX"
}

STEP="taking files from the bundle"
lock
if [[ -z $INBOX ]]; then report_lacking; else install_files; fi
