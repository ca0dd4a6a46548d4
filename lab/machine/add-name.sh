#!/bin/sh
# add-name.sh FOLDER LINE COMMAND...: becomes COMMAND, with LINE added to a copy of /etc/hosts that it makes in FOLDER.
# The caller gives it a mount namespace of its own.
set -eu
copy=$(mktemp "$1/hosts.XXXXXX")
# First, so that it wins over any entry of the machine's for that name.
printf '%s\n' "$2" | cat - /etc/hosts >"$copy"
chmod 644 "$copy"
mount --no-mtab --bind "$copy" /etc/hosts
# The mount keeps it.
rm "$copy"
shift 2
exec "$@"
