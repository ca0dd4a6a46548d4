#!/bin/sh
# slim.sh PROCESSOR COMMAND...: runs a slim worker's process 1, from which all its processes inherit these settings.
set -eu
# Go's runtime wakes every 20 µs for a while after any work. Timers that may be 2 ms late spare most of those wakings.
echo 2000000 >/proc/self/timerslack_ns
# Not a cpuset, which the kubelet would try to widen. A batch process does not preempt another when it wakes.
exec chrt --batch 0 taskset --cpu-list "$@"
