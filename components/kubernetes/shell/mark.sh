#!/bin/bash
# Writes and checks a node's mark.
source ../../../survey/kubernetes/node.sh
: "${CLUSTER_ID:?}" "${NAME:?}"

# write_mark JOIN [ORIGIN]. JOIN is "none", "started" or "done".
write_mark() {
  mkdir -p "$STATE"
  printf '%s\n' format=1 "cluster=$CLUSTER_ID" "project=${PROJECT:?}" "stack=${STACK:?}" "name=$NAME" "role=${ROLE:?}" \
    "join=$1" "origin=${2:-}" >"$STATE/mark.new"
  sync "$STATE/mark.new"
  mv "$STATE/mark.new" "$STATE/mark"
}

is_marked_as_ours() {
  [[ $(mark cluster) == "$CLUSTER_ID" && $(mark name) == "$NAME" ]]
}

# For a reset.
end_unless_ours() {
  [[ -f $STATE/mark ]] || exit 0
  is_marked_as_ours && return
  fact stranger <<<"it is marked as $(mark name) of $(mark project)/$(mark stack)"
  exit 0
}

# Whether kubeadm has run here on Muster's behalf, so that what it left is Muster's to remove.
has_begun_joining() {
  [[ $(mark join) =~ ^(started|done)$ ]]
}
