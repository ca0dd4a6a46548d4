#!/bin/bash
# Runs as a service on a control plane. It approves a kubelet's request for a serving certificate if that node is on the
# roster, and asks for exactly its own name and address. Any other request is left for a person.
source ../../../survey/kubernetes/node.sh

# This node's own is known before there is a roster, or after a restore that has none for it.
listed_address() {
  [[ $1 != "$NAME" ]] || { echo "$ADDRESS" && return; }
  kube -n kube-system get configmap muster-roster -o "go-template={{index .data \"host.$1\"}}" |
    sed -nE 's/.*"address":"([0-9.]+)".*/\1/p'
}

# names_of NODE ADDRESS: the extension subjectAltName, as the kubelet encodes it. Bytes are compared, since a name may
# hold any text that would fool a reading of openssl's listing.
names_of() {
  local octets
  IFS=. read -ra octets <<<"$2"
  printf '30%02X82%02X%s8704' $((${#1} + 8)) ${#1} "$(printf %s "$1" | od -An -v -tx1 | tr -d ' \n' | tr a-f A-F)"
  printf %02X "${octets[@]}"
}

# is_genuine USER REQUEST
is_genuine() {
  local node=${1#system:node:} address
  [[ $1 =~ ^system:node:[a-z0-9.-]+$ ]] && address=$(listed_address "$node") && [[ -n $address ]] || return 1
  base64 -d <<<"$2" | openssl req -outform DER -out "$WORK/request" || return 1
  [[ $(openssl req -inform DER -in "$WORK/request" -noout -subject -nameopt RFC2253) == "subject=CN=$1,O=system:nodes" ]] &&
    [[ $(openssl asn1parse -inform DER -in "$WORK/request" | grep -A1 'Subject Alternative Name' | sed '1d; s/.*://') == "$(names_of "$node" "$address")" ]]
}

# Each watch starts with the requests that are open, so one that came before its node's entry is seen again.
while true; do
  while read -r name request user; do
    if is_genuine "$user" "$request" </dev/null && quietly kube certificate approve "$name"; then say "approved $name for $user"; fi
  done < <(kube get certificatesigningrequests --field-selector spec.signerName=kubernetes.io/kubelet-serving --watch \
    -o 'go-template={{if not .status.conditions}}{{.metadata.name}} {{.spec.request}} {{.spec.username}}{{"\n"}}{{end}}')
  : >"$WORK/errors"
  sleep 2
done
