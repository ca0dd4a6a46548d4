#!/bin/bash
# Installs the new kubeadm or, with the PART "kubelet", the other programs, as kubeadm's own guide does.
set -euo pipefail
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
source ./plain-install.sh

if [[ $PART == kubeadm ]]; then
  install_programs kubeadm
else
  install_programs kubelet kubectl crictl
  systemctl restart kubelet
fi
