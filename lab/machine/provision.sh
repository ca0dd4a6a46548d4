#!/usr/bin/env bash
# Gives a fresh disk, mounted at ROOT, what an installer would: a name, an identity and a way to log in.
set -euo pipefail
: "${ROOT:?}" "${DIR:?}" "${NAME:?}" "${ADDRESS:?}" "${GATEWAY:?}" "${REGISTRY:?}"
: "${SSH_USER:?}" "${SSH_PORT:?}" "${PUBLIC_KEY:?}"

name_host() {
  echo "$NAME" >"$ROOT/etc/hostname"
  tr -d - </proc/sys/kernel/random/uuid >"$ROOT/etc/machine-id"
  printf '%s\n' "127.0.0.1 localhost" "$ADDRESS $NAME" "$GATEWAY $REGISTRY" >"$ROOT/etc/hosts"
  # No server answers there, but CoreDNS does not start with no upstream server.
  echo "nameserver $GATEWAY" >"$ROOT/etc/resolv.conf"
}

# The keys are kept beside the disk, so that they outlive a wipe.
set_up_sshd() {
  local type key
  for type in ed25519:256 ecdsa:256 rsa:2048; do
    key=$DIR/ssh_host_${type%:*}_key
    [ -f "$key" ] || ssh-keygen -q -t "${type%:*}" -b "${type#*:}" -N '' -C "$NAME" -f "$key"
    cp -p "$key" "$key.pub" "$ROOT/etc/ssh/"
  done
  echo "Port $SSH_PORT" >"$ROOT/etc/ssh/sshd_config.d/lab.conf"
  mkdir -p "$ROOT/var/log/journal"
}

admit_user() {
  local home=/root
  if [ "$SSH_USER" != root ]; then
    home=/home/$SSH_USER
    chroot "$ROOT" id "$SSH_USER" >/dev/null 2>&1 ||
      chroot "$ROOT" /usr/sbin/useradd --create-home --no-user-group --shell /bin/bash "$SSH_USER"
    echo "$SSH_USER ALL=(ALL) NOPASSWD: ALL" >"$ROOT/etc/sudoers.d/lab"
  fi
  install -D -m 600 "$PUBLIC_KEY" "$ROOT$home/.ssh/authorized_keys"
  chroot "$ROOT" chown -R "$SSH_USER:" "$home/.ssh"
}

# kubeadm's preflight looks here when the kernel has no /proc/config.gz.
copy_kernel_config() {
  local config
  config=/boot/config-$(uname -r)
  [ ! -f "$config" ] || cp "$config" "$ROOT/boot/"
}

name_host
set_up_sshd
admit_user
copy_kernel_config
