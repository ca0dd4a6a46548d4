#!/bin/bash
# Stages upstream's programs in /opt/muster/NAME/VERSION, each checked against its published SHA-256.
source ../../ssh/common.sh
source ./proxy.sh

# fetch URL FILE
fetch() {
  quietly curl --fail --silent --show-error --location --retry 3 --connect-timeout 15 --speed-limit 1000 \
    --speed-time 60 --globoff --output "$2" --url "$1" ||
    fail "cannot download $1: $(last_output 1). Let the host reach it, or set downloads.mirror."
}

# stage NAME sets STAGED to its folder.
stage() {
  local i
  for i in "${!DOWNLOADS[@]}"; do
    [[ ${DOWNLOADS_NAME[i]} == "$1" ]] || continue
    STAGED=/opt/muster/$1/${DOWNLOADS_VERSION[i]}
    [[ -d $STAGED ]] || download "$1" "${DOWNLOADS_VERSION[i]}" "${DOWNLOADS_URL[i]}" "${DOWNLOADS_CHECKSUM_URL[i]}"
  done
}

download() {
  local name=$1 version=$2 url=$3 checksums=$4 part=$STAGED.part wanted found
  step "downloading $name $version"
  rm -rf "$part"
  mkdir -p "$part"
  fetch "$checksums" "$WORK/checksums"
  fetch "$url" "$part/.download"
  wanted=$(awk -v file="${url##*/}" '{ sub(/\r$/, ""); sub(/^\*/, "", $2) }
    length($1) == 64 && ($2 == "" || $2 == file) { print $1; exit }' "$WORK/checksums")
  found=$(sha256sum <"$part/.download")
  if [[ ${found%% *} != "$wanted" ]]; then
    rm -rf "$part"
    fail "$url does not match its checksum in $checksums. Repair the mirror or proxy, then rerun pulumi up."
  fi
  case $url in
    *.tgz | *.tar.gz) quietly tar --no-same-owner -xzf "$part/.download" -C "$part" ;;
    *) quietly install -m 755 "$part/.download" "$part/$name" ;;
  esac || fail "cannot unpack $name into /opt/muster: $(last_output 1). Free some space there, then rerun pulumi up."
  rm "$part/.download"
  mv "$part" "$STAGED"
  # A file that came from a bundle is no longer needed.
  [[ $url != file://* ]] || rm -f "${url#file://}"
}
