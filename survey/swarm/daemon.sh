#!/bin/bash
# Reads how the owner set Docker up, leaving out what Muster added.
source api.sh
DROP_IN=/etc/systemd/system/docker.service.d/zz-muster-swarm.conf

owner_unit() {
  local file
  for file in $(systemctl show -p FragmentPath docker.service | cut -d= -f2-) \
    $(systemctl show -p DropInPaths docker.service | cut -d= -f2-); do
    [[ $file == "$DROP_IN" || ! -f $file ]] || sed '/^[[:space:]]*[#;]/d' <(cat "$file" && echo)
  done | sed -e ':join' -e '/\\$/{N;s/\\\n/ /;b join}' -e 's/^[[:space:]]*//'
}

owner_command() {
  owner_unit | sed -n 's/^ExecStart *= *//p' | tail -n 1
}

# The command, and the variables that it may expand.
owner_flags() {
  local file
  owner_command
  owner_unit | sed -n 's/^Environment *=//p'
  for file in $(owner_unit | sed -n 's/^EnvironmentFile *= *-\?//p'); do
    [[ ! -f $file ]] || sed '/^[[:space:]]*#/d' <(cat "$file" && echo)
  done
}

config_file() {
  local pattern='--config-file[= ]+([^[:space:]"]+)'
  if [[ $(owner_flags) =~ $pattern ]]; then echo "${BASH_REMATCH[1]}"; else echo /etc/docker/daemon.json; fi
}

# Sets CONFIG to the text of daemon.json, less the list items that Muster noted in $STATE/added.
read_owner_config() {
  local file item pattern space='[[:space:]]*'
  file=$(config_file)
  CONFIG=
  [[ ! -f $file ]] || IFS= read -r -d '' CONFIG <"$file" || true
  [[ -f $STATE/added ]] || return 0
  while read -r item; do
    for pattern in "@, " "@$space,$space" ",$space@" "@"; do
      [[ $CONFIG =~ ${pattern%@*}\""$item"\"${pattern#*@} ]] || continue
      CONFIG=${CONFIG/"${BASH_REMATCH[0]}"/}
      break
    done
  done <"$STATE/added"
}

owner_settings() {
  read_owner_config
  owner_flags
  systemctl show -p Listen docker.socket
  echo "$CONFIG"
}

# Prints ADDRESS:PORT for each TCP listener of the owner's. ADDRESS may be empty.
owner_listeners() {
  owner_settings | grep -oE '(tcp://|-H[= ]*|--host[= ]+|Listen=)(\[::\]|[A-Za-z0-9.-]*):[0-9]+' |
    sed -E 's#^(tcp://|-H[= ]*|--host[= ]+|Listen=)##' || true
}

owner_sets_tls() {
  [[ $(owner_settings) =~ (--|\")tls(verify|cacert|cert|key)?([^a-z]|$) ]]
}
