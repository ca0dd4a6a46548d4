#!/bin/bash
# Without INBOX, reports which FILES the host lacks, and makes a folder in which LOGIN may put them under their
# checksums. With it, checks them and moves them into place. Each parcel is PATH SHA256 [UNLESS].
source ../../../survey/kubernetes/node.sh
source ../../shell/bundle.sh

# holds FILE SHA256
holds() {
  [[ -f $1 && $(sha256sum <"$1") == "$2 "* ]]
}

is_installed() {
  [[ -n $1 ]] && { [[ -d /opt/muster/$1 ]] || { [[ $1 == *:* ]] && has crictl && crictl inspecti "$1" &>/dev/null; }; }
}

report_lacking() {
  local file path sum unless inbox
  for file in "${FILES[@]}"; do
    read -r path sum unless <<<"$file"
    is_installed "$unless" || holds "$BUNDLE/$path" "$sum" || echo "$path"
  done >"$WORK/lacking"
  [[ -s $WORK/lacking ]] || return 0
  mkdir -p "$BUNDLE"
  # What a killed run left.
  find "$BUNDLE" -maxdepth 1 -name 'inbox.*' -mmin +60 -exec rm -rf {} +
  inbox=$(mktemp -d -p "$BUNDLE" inbox.XXXXXX)
  chown "${LOGIN:?}" "$inbox"
  fact inbox <<<"$inbox"
  fact lacking <"$WORK/lacking"
}

take_delivery() {
  local file path sum
  chown -R root "$INBOX"
  for file in "${FILES[@]}"; do
    read -r path sum _ <<<"$file"
    [[ -f $INBOX/$sum ]] || continue
    holds "$INBOX/$sum" "$sum" || fail "$path arrived damaged. Check that /var/lib has room, then rerun pulumi up."
    mkdir -p "$BUNDLE/${path%/*}"
    # Two parcels may have one checksum.
    ln -f "$INBOX/$sum" "$BUNDLE/$path"
  done
  rm -rf "$INBOX"
}

STEP="taking files from the bundle"
lock
if [[ -z ${INBOX:-} ]]; then report_lacking; else take_delivery; fi
