#!/bin/bash
# Debian, Ubuntu and their derivatives. This file only defines things, since the survey reads it too.
# shellcheck disable=SC2034
if [[ -z $FAMILY ]] && has apt-get; then
  FAMILY=debian
  # The command that shows that the CA certificates are installed.
  CA_COMMAND=update-ca-certificates
  # The package of the kernel modules that cloud images leave out, if pods need any of them.
  MODULES_PACKAGE=
  # What the package manager prints while another one holds its lock.
  LOCKED='Could not get lock'
  # The package of each command, where the two have different names.
  PACKAGES=([cmp]=diffutils [ip]=iproute2 [modprobe]=kmod [sysctl]=procps [update-ca-certificates]=ca-certificates
    [dockerd]=docker.io [docker]=docker-cli)

  install_packages() {
    local -x DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
    # Docker brings the distribution's containerd, whose package would ask about a config.toml that is already there.
    [[ " $* " != *" docker.io "* ]] || local -x DPKG_FORCE=confold
    # One broken source fails an update, and the packages may well be in another.
    when_unlocked apt-get update || true
    when_unlocked apt-get install -y --no-install-recommends "$@"
  }

  has_docker_source() {
    true
  }
fi
