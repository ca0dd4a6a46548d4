#!/bin/sh
# shellcheck disable=SC3046,SC3051 # The program replaces each `source` with that file.
# Runs PAYLOAD with bash, as root, for at most DEADLINE seconds. This part runs as the login user.
# Only the last line runs anything, so an interrupted transfer does nothing.
: "${HOST:?}" "${PAYLOAD:?}" "${DEADLINE:?}" "${SUDO_PASSWORD?}"
source ./as-root.sh

refuse() {
  echo "$HOST: $*" >&2
  exit 1
}

check_sudo() {
  [ "$(id -u)" != 0 ] || return 0
  user=$(id -un)
  command -v sudo >/dev/null || refuse "$user is not root, and sudo is not installed. Install it, or log in as root."
  output=$(as_root true 2>&1) && return 0
  # The second of each pair is sudo-rs's wording.
  case $output in
    *"must have a tty"*) refuse "sudoers has requiretty. Add 'Defaults:$user !requiretty' with visudo, or log in as root." ;;
    *"password is required"* | *"authentication is required"*) refuse "sudo asks $user for a password. Set ssh.sudoPassword." ;;
    *"incorrect password"* | *"Authentication failed"*) refuse "sudo rejects the password of $user. Correct ssh.sudoPassword." ;;
    *) refuse "$user may not use sudo ($output). Allow it in sudoers, or log in as root." ;;
  esac
}

launch() {
  command -v bash >/dev/null || refuse "bash is not installed. Install it."
  check_sudo
  # A file keeps secrets out of the process list and sudo's log. It is read, not executed, so noexec does not matter.
  file=$(mktemp -p /dev/shm 2>/dev/null || mktemp) || refuse "cannot create a temporary file. Free some space in /tmp."
  trap 'rm -f "$file"' EXIT
  printf '%s\n' "$PAYLOAD" >"$file" || refuse "cannot write $file. Free some space there."
  as_root timeout --kill-after=10 "$DEADLINE" bash "$file" || exit 1
  printf '\nmuster-ended\n'
}

launch </dev/null
