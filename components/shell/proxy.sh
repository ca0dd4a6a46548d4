#!/bin/bash
# The site's HTTP proxy, as /etc/environment names it.
source ../../ssh/common.sh

# Exports it. Whether sshd and sudo pass that file on differs from system to system.
use_site_proxy() {
  local server line name="^[[:space:]]*(export +)?((https?|no)_proxy|(HTTPS?|NO)_PROXY)="
  local value="([\"']([^\"']*)|([^\"'#]*[^\"'#[:space:]])?)"
  while IFS= read -r line; do
    if [[ $line =~ $name$value ]]; then export "${BASH_REMATCH[2]}=${BASH_REMATCH[6]}${BASH_REMATCH[7]}"; fi
  done <<<"$(tr -d '\r' 2>/dev/null </etc/environment || true)"
  # curl and apt read only the small spelling of some.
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
