#!/bin/bash
# The check that a reset makes before it wipes anything. The reset defines `ask_cluster`, which asks at PEERS with the
# host's own certificate, and prints "member", "removed" or "unknown". RESET_IF names the answers that allow it:
#   destroying  any, since the whole cluster goes
#   not-member  also "unknown", since this run's roll call has just removed the host
#   removed     only that
source ../../ssh/common.sh
: "${RESET_IF:?}"

end_unless_let_go() {
  local answer
  [[ $RESET_IF != destroying ]] || return 0
  answer=$(ask_cluster)
  [[ $answer != removed && $answer:$RESET_IF != unknown:not-member ]] || return 0
  fact cluster-says <<<"$answer"
  exit 0
}
