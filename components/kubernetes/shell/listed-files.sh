#!/bin/bash
# Keeps the files of the table LISTED. $STATE/listed has a line for each, KIND PATH, so that it goes once it is unlisted.
source ../../../survey/kubernetes/node.sh
source ../../shell/files.sh

# A reader is noted before its file changes, so that an interrupted run still restarts it.
put_listed() {
  local i path reader
  touch "$STATE/listed"
  for i in "${!LISTED[@]}"; do
    path=${LISTED_PATH[i]}
    [[ ! -d $path ]] || fail_fixable "$path is a folder, and the list has a file there. Move it away or correct the path"
    claim "$path"
    note_listed "$path" "${LISTED_KIND[i]}"
    (umask 077 && base64 -d <<<"${LISTED_BASE64[i]}" >"$WORK/listed")
    quietly chown "${LISTED_OWNER[i]}" "$WORK/listed" ||
      fail_fixable "cannot give $path to ${LISTED_OWNER[i]}: $(last_output 1). Create that user or give a number"
    chmod "${LISTED_MODE[i]}" "$WORK/listed"
    if cmp -s "$WORK/listed" "$path" && [[ $(stat -c %a.%u.%g "$WORK/listed") == $(stat -c %a.%u.%g "$path") ]]; then continue; fi
    for reader in ${LISTED_READERS[i]}; do touch "$STATE/stale.$reader"; done
    echo "$path" >>"$STATE/changed"
    install_file "$WORK/listed" "$path"
  done
}

# install_file FROM TO, in one move. The kubelet reads no manifest whose name starts with a dot.
install_file() {
  cp -p "$1" "${2%/*}/.muster-new" && mv -f "${2%/*}/.muster-new" "$2"
}

# note_listed PATH [KIND]
note_listed() {
  { grep -vxF -e "setup $1" -e "runtime $1" -e "config $1" "$STATE/listed" || true; } >"$STATE/listed.new"
  [[ -z ${2:-} ]] || echo "$2 $1" >>"$STATE/listed.new"
  mv "$STATE/listed.new" "$STATE/listed"
}

# drop_unlisted KIND... puts back what those files replaced. KEPT has the paths of every kind.
drop_unlisted() {
  local kind path
  [[ -f $STATE/listed ]] || return 0
  while read -r kind path; do
    if [[ " $* " != *" $kind "* ]] || grep -qxF -- "$path" <<<"$(printf '%s\n' "${KEPT[@]}")"; then continue; fi
    [[ $kind != runtime ]] || touch "$STATE/stale.containerd"
    release "$path"
    note_listed "$path"
  done <"$STATE/listed"
}
