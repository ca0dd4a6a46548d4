#!/bin/bash
# Adds Muster's settings to dockerd and removes them again, keeping the owner's.
# They are flags in a drop-in. dockerd refuses a flag whose key is also in daemon.json, so such a list is extended there.
source ../../../survey/swarm/daemon.sh

# Starts an edit from the owner's own settings.
begin_settings() {
  read_owner_config
  FLAGS=
  ADDED=
}

add_flag() {
  local flag=${1//%/%%}
  FLAGS+=" \"${flag//\$/\$\$}\""
}

# add_item KEY FLAG VALUE
add_item() {
  local list="\"$1\"[[:space:]]*:[[:space:]]*\\[" empty='^[[:space:]]*\]' opening rest separator=', '
  if [[ ! $CONFIG =~ $list ]]; then
    add_flag "--$2=$3"
  elif [[ $CONFIG != *"\"$3\""* ]]; then
    opening=${BASH_REMATCH[0]}
    rest=${CONFIG#*"$opening"}
    [[ ! $rest =~ $empty ]] || separator=
    CONFIG=${CONFIG%%"$opening"*}$opening\"$3\"$separator$rest
    ADDED+=$3$'\n'
  fi
}

# Writes the edit. If that changes anything, $STATE/restart says so until Docker has been restarted.
commit_settings() {
  local file drop_in=
  file=$(readlink -m "$(config_file)")
  if [[ -f $file ]] && ! printf '%s' "$CONFIG" | cmp -s - "$file"; then
    touch "$STATE/restart"
    printf '%s' "$ADDED" >>"$STATE/added"
    cp -a "$file" "$file.new"
    printf '%s' "$CONFIG" >"$file.new"
    mv -f "$file.new" "$file"
  fi
  printf '%s' "$ADDED" >"$STATE/added"
  if [[ $FLAGS$ADDED ]]; then
    # From 29, Docker rejects an API as old as Swarm's unless it is told otherwise.
    drop_in=$(printf '[Service]\nEnvironment=DOCKER_MIN_API_VERSION=1.24\nExecStart=\nExecStart=%s\n' "$(owner_command)$FLAGS")
  fi
  [[ $drop_in != "$(cat "$DROP_IN" 2>/dev/null)" ]] || return 0
  touch "$STATE/restart"
  if [[ $drop_in ]]; then
    mkdir -p "${DROP_IN%/*}"
    echo "$drop_in" >"$DROP_IN.new"
    mv -f "$DROP_IN.new" "$DROP_IN"
  else
    rm -f "$DROP_IN"
    rmdir --ignore-fail-on-non-empty "${DROP_IN%/*}"
  fi
}

remove_settings() {
  begin_settings
  commit_settings
  rm -f "$STATE/engine"
}

start_docker() {
  systemctl daemon-reload
  systemctl reset-failed docker.service docker.socket 2>/dev/null || true
  quietly timeout 180 systemctl "$1" docker.service && retry 20 quietly docker info
}

# A container with no restart policy would stay down, so all that ran are started again.
restart_docker() {
  local id
  step "restarting Docker"
  if docker_runs; then docker ps -q >>"$STATE/restart" || true; fi
  start_docker restart || return 1
  while read -r id; do
    quietly docker start "$id" || say "warning: container $id did not start again: $(last_output 1)"
  done <"$STATE/restart"
  rm "$STATE/restart"
}

docker_last_output() {
  journalctl -u docker.service -n 40 -o cat --no-pager | grep -viE 'level=(info|warning)|docker\.service|^(Start|Stop)' | tail -n 2 | cut -c1-400 || true
}
