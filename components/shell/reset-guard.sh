#!/bin/bash
# A reset wipes only a host that has this cluster's mark for NAME. The reset defines `ask_cluster`, which asks at PEERS
# with the host's certificate, and prints "member", "removed" or "unknown". RESET_IF says which answers allow it:
#   destroying    any, since the whole cluster goes
#   not-retained  any, unless `never` left its note. For a destroy that can no longer read the roster
#   not-member    "removed" or "unknown", since this run's roll call has just removed the host
#   removed       only "removed"
#   never         none. The host keeps a note that the roster has `retain` for it
source ./mark.sh
: "${RESET_IF:?}"

exit_unless_resettable() {
  local answer
  [[ -f $STATE/mark ]] || exit 0
  if ! is_marked_as_ours; then
    fact stranger <<<"it is marked as $(mark name) of $(mark project)/$(mark stack)"
    exit 0
  fi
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
