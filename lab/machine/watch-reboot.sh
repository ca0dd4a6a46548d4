#!/bin/sh
# watch-reboot.sh COMMAND...: runs a host, and switches it on again if it ended with a reboot.
set -u
: "${REBOOT_SIGN:?}" "${NODE:?}" "${MUSTER:?}" "${NAME:?}"
"$@"
[ ! -e "$REBOOT_SIGN" ] || exec "$NODE" "$MUSTER" lab on "$NAME"
