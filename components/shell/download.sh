#!/bin/bash
# Downloads programs to /opt/muster/NAME/VERSION through the site's proxy, and checks each one's published SHA-256.
source ./background.sh
source ./fail.sh

# Exports the proxy in /etc/environment, which sshd and sudo pass on only on some systems.
use_site_proxy() {
  local server line name="^[[:space:]]*(export +)?((https?|no)_proxy|(HTTPS?|NO)_PROXY)="
  local value="([\"']([^\"']*)|([^\"'#]*[^\"'#[:space:]])?)"
  while IFS= read -r line; do
    if [[ $line =~ $name$value ]]; then export "${BASH_REMATCH[2]}=${BASH_REMATCH[6]}${BASH_REMATCH[7]}"; fi
  done <<<"$(tr -d '\r' 2>/dev/null </etc/environment || true)"
  # curl and apt read some of them only in lower case.
  export http_proxy=${http_proxy:-${HTTP_PROXY:-}} https_proxy=${https_proxy:-${HTTPS_PROXY:-}} no_proxy=${no_proxy:-${NO_PROXY:-}}
  has_site_proxy || return 0
  # A proxy seldom serves the site's own servers, so those that the host reaches without it are exempt.
  for server in "${SITE_SERVERS[@]}"; do
    [[ $(probe "$server") != open ]] || no_proxy+=${no_proxy:+,}${server%:*}
  done
  export NO_PROXY=$no_proxy
}

has_site_proxy() {
  [[ ${http_proxy:-}${https_proxy:-} ]]
}

# fetch URL FILE
fetch() {
  quietly curl --fail --silent --show-error --location --retry 3 --connect-timeout 15 --speed-limit 1000 \
    --speed-time 60 --globoff --output "$2" --url "$1" ||
    fail "cannot download $1: $(last_output 1). Let the host reach it, or set downloads.mirror."
}

# download_ahead NAME... starts those that the host lacks side by side, since servers limit each connection.
download_ahead() {
  local i
  for i in "${!DOWNLOADS[@]}"; do
    [[ " $* " == *" ${DOWNLOADS_NAME[i]} "* && ! -d /opt/muster/${DOWNLOADS_NAME[i]}/${DOWNLOADS_VERSION[i]} ]] || continue
    in_background "${DOWNLOADS_NAME[i]}" download "${DOWNLOADS_NAME[i]}" "${DOWNLOADS_VERSION[i]}" "${DOWNLOADS_URL[i]}" "${DOWNLOADS_CHECKSUM_URL[i]}"
  done
}

# stage NAME downloads it if needed, and sets STAGED to its folder.
# shellcheck disable=SC2034 # Its callers read that.
stage() {
  local i
  download_ahead "$1"
  for i in "${!DOWNLOADS[@]}"; do
    [[ ${DOWNLOADS_NAME[i]} == "$1" ]] || continue
    STAGED=/opt/muster/$1/${DOWNLOADS_VERSION[i]}
    [[ -n ${BACKGROUND[$1]:-} ]] || continue
    step "downloading $1 ${DOWNLOADS_VERSION[i]}"
    await_background "$1"
  done
}

download() {
  local name=$1 version=$2 url=$3 checksums=$4 folder=/opt/muster/$1/$2 part wanted found
  STEP="downloading $name $version" part=$folder.part
  rm -rf "$part"
  mkdir -p "$part"
  fetch "$checksums" "$WORK/checksums"
  fetch "$url" "$part/.download"
  wanted=$(awk -v file="${url##*/}" '{ sub(/\r$/, ""); sub(/^\*/, "", $2) }
    length($1) == 64 && ($2 == "" || $2 == file) { print $1; exit }' "$WORK/checksums")
  found=$(sha256sum <"$part/.download")
  if [[ ${found%% *} != "$wanted" ]]; then
    rm -rf "$part"
    fail_fixable "$url does not match its checksum in $checksums. Repair the mirror or proxy"
  fi
  case $url in
    *.tgz | *.tar.gz) quietly tar --no-same-owner -xzf "$part/.download" -C "$part" ;;
    *) chmod 755 "$part/.download" && quietly mv "$part/.download" "$part/$name" ;;
  esac || fail_fixable "cannot unpack $name into /opt/muster: $(last_output 1). Free some space there"
  rm -f "$part/.download"
  mv "$part" "$folder"
  # A file that came from a bundle is no longer needed.
  [[ $url != file://* ]] || rm -f "${url#file://}"
}
