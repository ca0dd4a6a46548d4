#!/bin/bash
# Marks a host and gives it all that kubeadm needs. Each step checks its own result, so a second run changes nothing.
# shellcheck disable=SC2034 # STEP is for the message of a failure.
source ../shell/mark.sh
source ../../shell/files.sh
source ../../shell/packages.sh
source ../../shell/download.sh
source ../../shell/bundle.sh
source ../../shell/services.sh
source ../../shell/security.sh
source ../shell/crictl.sh
source ./system.sh
source ./production.sh

mark_host() {
  STEP="writing its mark"
  if has_begun_joining; then
    is_marked_as_ours || fail "is now marked as $(mark name) of $(mark project)/$(mark stack). Rerun pulumi up."
    return
  fi
  refuse_if_taken
  write_mark none
  [[ -f $STATE/owners-cni ]] || printf '%s\n' /etc/cni/net.d/* >"$STATE/owners-cni"
}

# It is called before the packages too, since most hosts can download without them.
start_downloads() {
  if has_joined || ! has curl || ! has "$CA_COMMAND"; then return; fi
  download_ahead kubeadm kubelet kubectl crictl cni-plugins
  has runc || download_ahead runc
  has containerd || download_ahead containerd
}

install_tools() {
  STEP="installing packages"
  remember_service haproxy
  need_packages "${NODE_TOOLS[@]}" "$CA_COMMAND" ${PROXY_CONFIG:+haproxy} "${MORE_TOOLS[@]}"
  # Debian starts what it installs, and Muster runs its own instance.
  was haproxy enabled || was haproxy active || systemctl disable --now --quiet haproxy 2>/dev/null || true
}

write_files() {
  local i path
  STEP="writing units and settings"
  for i in "${!FILES[@]}"; do put "${FILES_PATH[i]}" "${FILES_TEXT[i]}"; done
  # Removes the files of a registry that is no longer listed.
  while read -r path; do
    [[ $path != /etc/containerd/certs.d/* || " ${FILES_PATH[*]} " == *" $path "* ]] || release "$path"
  done <"$STATE/ledger"
}

# flannel asks for version 1.0.0 of the CNI specification, which plugins up to 0.9 lack.
is_outdated() {
  local versions
  ! has_joined && versions=$(CNI_COMMAND=VERSION timeout 5 "$1" 2>/dev/null) &&
    [[ $versions == *supportedVersions* && $versions != *'"1.0.0"'* ]]
}

install_kubernetes() {
  local name plugin
  for name in kubeadm kubelet kubectl crictl; do
    # Only the rolling update replaces a member's programs.
    if has_joined && [[ -x /usr/local/bin/$name ]]; then continue; fi
    stage "$name"
    STEP="installing $name"
    link "$STAGED/$name" "/usr/local/bin/$name"
  done
  stage cni-plugins
  STEP="installing the CNI plugins"
  for plugin in "$STAGED"/*; do
    name=/opt/cni/bin/${plugin##*/}
    if [[ ! -x $plugin ]] || { [[ -e $name ]] && ! is_outdated "$name"; }; then continue; fi
    claim "$name"
    # Not symbolic links: pod networks mount this folder and write over its files.
    cp "$plugin" "$name.new"
    mv "$name.new" "$name"
  done
}

upgrades() {
  [[ " ${FOLLOWING[*]} " == *" $1 "* ]]
}

install_containerd() {
  local program
  remember_service containerd
  if ! has runc || upgrades runc; then
    stage runc
    STEP="installing runc"
    link "$STAGED/runc" /usr/local/sbin/runc
  fi
  if ! has containerd || ! systemctl cat containerd.service &>/dev/null; then
    touch "$STATE/containerd.brought"
  elif [[ -z $OWN_CONTAINERD && ! -f $STATE/containerd.chosen ]] && ! upgrades containerd; then
    return 0
  fi
  stage containerd
  STEP="installing containerd"
  [[ $(readlink /usr/local/bin/containerd) == "$STAGED/bin/containerd" ]] || echo "$CONTAINERD_CONFIG" >>"$STATE/changed"
  for program in "$STAGED"/bin/*; do link "$program" "/usr/local/bin/${program##*/}"; done
  put /etc/systemd/system/containerd.service "$CONTAINERD_UNIT"
  # Noted so that the default comes back when containerd.version is unset.
  if [[ -n $OWN_CONTAINERD ]]; then touch "$STATE/containerd.chosen"; else rm -f "$STATE/containerd.chosen"; fi
}

# A service does not read /etc/environment. Network plugins inherit this, so it exempts the cluster's ranges. It names
# no node, so that a new one changes nothing here.
pass_proxy_to_containerd() {
  local unit=/etc/systemd/system/containerd.service.d/muster-proxy.conf values=/etc/muster/containerd-proxy.env
  if has_site_proxy && [[ $(systemctl show --property Environment containerd) != *_[Pp][Rr][Oo][Xx][Yy]=* ]]; then
    put "$values" "$(printf "%s='%s'\n" HTTP_PROXY "${http_proxy?}" HTTPS_PROXY "${https_proxy?}" \
      NO_PROXY "${no_proxy:+$no_proxy,}localhost,127.0.0.1,$CLUSTER_RANGES")"$'\n' 600
    put "$unit" $'[Service]\n'"EnvironmentFile=$values"$'\n'
  elif [[ -f $unit ]]; then
    echo "$values" >>"$STATE/changed"
    release "$unit"
    release "$values"
  fi
}

need_image() {
  quietly crictl inspecti "$1" || quietly crictl pull "$1" ||
    fail "cannot pull $1: $(last_output 1)"$'\n'"Let the host reach that registry and put the image there, or set images.registry."
}

# The running daemon is asked, since an import, or another --config in its unit, can override the file.
check_cgroup_driver() {
  quietly crictl info --output go-template --template '{{with .config.containerd}}{{index .runtimes .defaultRuntimeName}}{{end}}' ||
    fail_fixable "containerd does not tell its default runtime: $(last_output 1). Check containerd.config"
  # Shims such as Kata's have no such option.
  grep -qE 'runtimeType:io\.containerd\.(runc|runtime)\.' "$WORK/output" || return 0
  grep -q SystemdCgroup:true "$WORK/output" ||
    fail "containerd's default runtime does not use the systemd cgroup driver." \
      "Check containerd.config, the imports of $CONTAINERD_CONFIG, and that containerd's unit reads that file."
}

configure_containerd() {
  local pause image images wanted=/kube-proxy: kubeadm=kubeadm verb=start
  step "starting containerd"
  # Before the kubelet's restart, the kubeadm on PATH is still the old one.
  if ((${#FOLLOWING[@]} > 0)); then
    stage kubeadm
    kubeadm=$STAGED/kubeadm
  fi
  direct "$kubeadm" config images list --kubernetes-version "$VERSION" \
    ${IMAGE_REPOSITORY:+--image-repository "$IMAGE_REPOSITORY"} >"$WORK/images" 2>"$WORK/output" ||
    fail "kubeadm cannot list its images: $(last_output 2)"
  pause=$(grep '/pause:' "$WORK/images")
  claim "$CONTAINERD_CONFIG"
  if owner_wrote_containerd_config; then keep_original "$CONTAINERD_CONFIG"; fi
  # It may hold registry passwords.
  put "$CONTAINERD_CONFIG" "${CONTAINERD_TOML//@PAUSE@/$pause}" 600
  cp -p "$CONTAINERD_CONFIG" "$STATE/containerd.toml"
  # Together, since each would otherwise cost a reload of its own.
  systemctl enable --quiet --no-reload containerd kubelet ${PROXY_CONFIG:+muster-api-proxy}
  systemctl daemon-reload
  if changed "$CONTAINERD_CONFIG" || changed containerd-proxy || [[ -f $STATE/stale.containerd ]]; then verb=restart; fi
  run_service containerd "$verb"
  rm -f "$STATE/stale.containerd"
  retry 60 quietly crictl --timeout 20s info || service_failed containerd
  configure_crictl
  check_cgroup_driver
  import_images
  # kubeadm only warns about a missing image on a worker, whose pods would then never start. Control planes join one at
  # a time, so they pull their own now.
  [[ $ROLE != control-plane ]] || wanted='/kube-[a-z-]+:'
  images=("$pause")
  has_joined || mapfile -t -O 1 images <<<"$(grep -E "$wanted" "$WORK/images")"
  for image in "${images[@]}"; do in_background "$image" need_image "$image"; done
  for image in "${images[@]}"; do await_background "$image"; done
}

# For an adopted cluster whose endpoint is a name in its nodes' /etc/hosts.
resolve_endpoint() {
  if [[ -z $HOSTS_LINE ]] || getent hosts "${HOSTS_LINE#* }" >/dev/null; then return; fi
  STEP="adding the endpoint to /etc/hosts"
  [[ -z $(tail -c 1 /etc/hosts) ]] || echo >>/etc/hosts
  echo "$HOSTS_LINE # muster" >>/etc/hosts
}

start_proxy() {
  [[ -n $PROXY_CONFIG ]] || return 0
  STEP="starting its API proxy"
  # A Swarm that came first made this folder for its keys, and the proxy does not run as root.
  install -d -m 755 /etc/muster
  put /etc/muster/api-proxy.cfg "$PROXY_CONFIG"
  if changed api-proxy; then run_service muster-api-proxy reload-or-restart; else run_service muster-api-proxy start; fi
}

lock
mark_host
use_site_proxy
start_downloads
install_tools
start_downloads
[[ -z $PERMISSIVE_SELINUX ]] || make_selinux_permissive
open_firewall
write_files
write_listed_files
set_up_kernel
set_up_pool
keep_network_manager_off
allow_stacked_profiles
install_kubernetes
install_containerd
pass_proxy_to_containerd
configure_containerd
resolve_endpoint
start_proxy
start_services
[[ -z $REPAIRS ]] || run_service kubelet start
forget_changes
