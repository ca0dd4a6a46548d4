#!/bin/bash
# RHEL, Rocky, AlmaLinux and the like. debian.sh explains each name.
# shellcheck disable=SC2034
if [[ -z $FAMILY ]] && { has dnf || has yum; }; then
  FAMILY=rhel
  CA_COMMAND=update-ca-trust
  MODULES_PACKAGE=kernel-modules-extra-$(uname -r)
  LOCKED='locked by'
  PACKAGES=([cmp]=diffutils [ip]=iproute [conntrack]=conntrack-tools [modprobe]=kmod [sysctl]=procps-ng
    [update-ca-trust]=ca-certificates [dockerd]=docker-ce [docker]=docker-ce-cli)

  install_packages() {
    when_unlocked "$(command -v dnf || echo yum)" install -y --setopt=exit_on_lock=True "$@"
  }

  has_docker_source() {
    grep -rqs docker-ce /etc/yum.repos.d
  }
fi
