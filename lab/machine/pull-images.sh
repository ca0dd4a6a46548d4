#!/usr/bin/env bash
# pull-images.sh IMAGE...: on a host, leaves these images in the store of a stopped containerd.
set -euo pipefail

systemctl start containerd
for image in "$@"; do ctr --namespace k8s.io images pull --plain-http "$image" >/dev/null; done
systemctl stop containerd
