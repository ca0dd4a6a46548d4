#!/bin/bash
# The check that a reset makes before it wipes anything. The reset defines `ask_cluster`, which asks at PEERS with the
# host's own certificate, and prints "member", "removed" or "unknown". RESET_IF names the answers that allow it:
#   destroying    any, since the whole cluster goes
#   not-retained  the same, unless `never` left its note. It is for a destroy that can no longer read the roster
#   not-member    also "unknown", since this run's roll call has just removed the host
#   removed       only that
#   never         none. The host keeps a note that the roster has `retain` for it
source ./mark.sh
: "${RESET_IF:?}"

end_unless_let_go() {
  local answer
  [[ $RESET_IF != never ]] || echo "$CLUSTER_ID" >"${STATE:?}/retained"
  case $RESET_IF in
    destroying) return 0 ;;
    never | not-retained) if grep -qsxF "$CLUSTER_ID" "$STATE/retained"; then answer=retained; else answer=removed; fi ;;
    *) answer=$(ask_cluster) ;;
  esac
  [[ $answer != removed && $answer:$RESET_IF != unknown:not-member ]] || return 0
  fact cluster-says <<<"$answer"
  exit 0
}
