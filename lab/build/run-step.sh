#!/usr/bin/env bash
# run-step.sh TARGET SCRIPT: runs SCRIPT in an empty folder, and makes TARGET of what it leaves in $OUT.
# TARGET appears whole or not at all. A second caller waits for the first.
set -euo pipefail
target=$1 script=$2
umask 022

exec 9>"$target.lock"
flock 9
[ ! -d "$target" ] || exit 0

rm -rf --one-file-system "$target.partial"
mkdir -p "$target.partial"/{out,work}
cd "$target.partial/work"
# In a mount namespace of its own, so that an interrupted step leaves nothing mounted.
OUT=$target.partial/out unshare --mount bash "$script" >"$target.log" 2>&1 9>&-
mv "$target.partial/out" "$target"
rm -rf --one-file-system "$target.partial"
