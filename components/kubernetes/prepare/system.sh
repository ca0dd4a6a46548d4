#!/bin/bash
# Readies a host's kernel, AppArmor and NetworkManager for pods.
# shellcheck disable=SC2034 # STEP is for the message of a failure.
source ../../../survey/host/modules.sh
source ../../shell/files.sh
source ../../shell/packages.sh

set_up_kernel() {
  if has_modules_package && [[ -n $(missing_modules) ]]; then
    add_packages "Repair the host's package sources, or update its kernel and reboot" "$MODULES_PACKAGE"
  fi
  step "setting up the kernel"
  grep -qw overlay /proc/filesystems || load_module overlay
  [[ -d /proc/sys/net/bridge ]] || load_module br_netfilter
  quietly sysctl --load /etc/sysctl.d/zz-muster.conf || fail "cannot set its kernel parameters: $(last_output)"
  if (($(wc -l </proc/swaps) > 1)); then
    quietly swapoff -a || fail_fixable "cannot switch swap off: $(last_output 2). Free some memory"
  fi
}

load_module() {
  quietly modprobe "$1" ||
    fail_fixable "kernel $(uname -r) cannot load $1. Install that kernel's modules package"
}

# It would take over the pod network's devices, and drop their routes.
keep_network_manager_off() {
  local file=/etc/NetworkManager/conf.d/zz-muster.conf devices
  [[ -d /etc/NetworkManager ]] && ((${#POD_DEVICES[@]} > 0)) || return 0
  STEP="telling NetworkManager of the pod network"
  printf -v devices 'interface-name:%s;' "${POD_DEVICES[@]}"
  put "$file" $'[keyfile]\n'"unmanaged-devices+=${devices%;}"$'\n'
  if changed "$file" && systemctl is-active --quiet NetworkManager; then systemctl reload NetworkManager; fi
}

# With this sysctl, which newer Ubuntu sets, a process of `kubectl exec` or of a probe runs as PROFILE//&unconfined, and
# containerd's profile denies signals to that name. Every profile includes the base, which allows them within PROFILE.
allow_stacked_profiles() {
  local file=/etc/apparmor.d/abstractions/base.d/muster
  grep -qsx 1 /proc/sys/kernel/apparmor_restrict_unprivileged_unconfined && [[ -f ${file%.d/*} ]] || return 0
  STEP="adding a rule to AppArmor"
  put "$file" "$(printf '%s peer=@{profile_name}//&unconfined,\n' signal ptrace)"$'\n'
  # containerd writes its profile anew only if the kernel has none. A member gets the rule with its next boot.
  if changed "$file" && ! has_joined; then
    printf cri-containerd.apparmor.d >/sys/kernel/security/apparmor/.remove || true
  fi
}
