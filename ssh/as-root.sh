#!/bin/sh
# sudo's stdin carries only the password, and the payload never reads it.
as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif [ -z "$SUDO_PASSWORD" ]; then
    LC_ALL=C sudo -n "$@"
  else
    printf '%s\n' "$SUDO_PASSWORD" | LC_ALL=C sudo -S -p '' "$@"
  fi
}
