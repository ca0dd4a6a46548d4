#!/bin/bash
# Gives a node the files and the kernel's settings of its pool, and a control plane the services of the production settings.
# shellcheck disable=SC2034 # STEP is for the message of a failure.
source ../shell/listed-files.sh
source ../../shell/services.sh

write_listed_files() {
  local unit
  STEP="writing the listed files"
  # While their units still exist.
  for unit in "${SERVICES[@]}"; do
    [[ " ${UNITS[*]} " == *" $unit "* || ! -f /etc/systemd/system/$unit ]] || systemctl disable --now --quiet "$unit"
  done
  if [[ -n $NEEDS_ETCD_USER ]] && ! id etcd &>/dev/null; then
    touch "$STATE/etcd-user"
    useradd --system --user-group --no-create-home --shell /usr/sbin/nologin etcd
  fi
  if [[ -n $ETCD_FOLDER ]]; then echo "$ETCD_FOLDER" >"$STATE/etcd-folder"; else rm -f "$STATE/etcd-folder"; fi
  put_listed
  drop_unlisted setup runtime
}

set_up_pool() {
  local name file=/etc/sysctl.d/zz-muster_pool.conf
  for name in "${MODULES[@]}"; do [[ -d /sys/module/${name//-/_} ]] || load_module "$name"; done
  [[ ! -f $file ]] || quietly sysctl --quiet --load "$file" ||
    fail_fixable "cannot set its sysctls: $(last_output 2)" "Correct them in the list"
}

configure_keepalived() {
  local device
  [[ -n $KEEPALIVED ]] || { release "$KEEPALIVED_CONFIG" && return; }
  device=$(ip -o -4 address show to "$ADDRESS/32" | awk 'NR == 1 { print $2 }')
  put "$KEEPALIVED_CONFIG" "${KEEPALIVED//@DEVICE@/$device}"
}

start_services() {
  local unit name
  STEP="starting the services of its production settings"
  configure_keepalived
  for unit in "${UNITS[@]}"; do
    name=${unit#muster-}
    if changed "^/etc/\(systemd/system/muster-\|muster/\)${name%.*}\."; then run_service "$unit" restart; else run_service "$unit" start; fi
  done
}
