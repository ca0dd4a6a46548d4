#!/bin/sh
# join-cgroups.sh FOLDER... -- COMMAND...: becomes COMMAND inside those cgroups.
set -eu
while [ "$1" != -- ]; do
  echo $$ >"$1/cgroup.procs"
  shift
done
shift
exec "$@"
