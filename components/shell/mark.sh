#!/bin/bash
# Writes and checks the mark in STATE.
source ./fail.sh
: "${CLUSTER_ID:?}" "${NAME:?}"

store_mark() {
  mkdir -p "$STATE"
  printf '%s' "$1" >"$STATE/mark.new"
  sync "$STATE/mark.new"
  mv "$STATE/mark.new" "$STATE/mark"
}

is_marked_as_ours() {
  [[ $(mark cluster) == "$CLUSTER_ID" && $(mark name) == "$NAME" ]]
}

need_our_mark() {
  is_marked_as_ours || fail "does not carry this cluster's mark. Rerun pulumi up."
}

refuse_if_taken() {
  [[ ! -f $STATE/mark || $(mark cluster) == "$CLUSTER_ID" ]] ||
    fail "was just taken by the stack $(mark project)/$(mark stack). List it in one stack only."
}
