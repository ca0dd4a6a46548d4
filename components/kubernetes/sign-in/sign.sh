#!/bin/bash
# Has the cluster sign REQUEST. The request stays there for an hour, and in the audit log.
source ../../../survey/kubernetes/node.sh

is_signed() {
  quietly kube get "$request" -o 'jsonpath={.status.certificate}' && [[ -s $WORK/output ]]
}

step "signing a certificate"
request=$(kube create -f - -o name <<<"$REQUEST" 2>"$WORK/output") || fail "the cluster refuses that certificate: $(last_output 1)"
quietly kube certificate approve "$request" || fail "cannot approve $request: $(last_output 1). Check the API, and rerun."
retry 90 is_signed || fail "$request is not signed after 90 s. Check that kube-controller-manager runs, and rerun."
fact certificate <"$WORK/output"
