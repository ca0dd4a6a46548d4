#!/bin/bash
# Reports what the manager at MANAGER says of each of CONTAINERS, after WAIT_SECONDS. Changes nothing.
source api.sh

sleep "$WAIT_SECONDS"
for name in "${CONTAINERS[@]}"; do
  { ask manager "$MANAGER/v1.24/containers/$name/json" --fail 2>/dev/null || true; } | fact "container:$name"
  { ask manager "$MANAGER/v1.24/containers/$name/logs?stdout=1&stderr=1&tail=20" --fail 2>/dev/null || true; } | fact "log:$name"
done
date +%s | fact time
