#!/bin/bash
# Reports on a host and, if it is a working control plane, on its cluster. It runs in previews, so it changes nothing.
source ./node.sh
: "${API_SECONDS:?}" "${OBJECTS?}"

look_at_host() {
  if [[ -f $STATE/mark ]]; then fact mark <"$STATE/mark"; fi
  uname -m | fact machine
  if [[ -f /etc/machine-id ]]; then fact machine-id </etc/machine-id; fi
  df -Pm /var/lib | awk 'NR == 2 { print $4 }' | fact free-mib
  # /proc, since a blank host may lack `ip`.
  awk '/32 host LOCAL/ { print last } { last = $2 }' /proc/net/fib_trie | sort -u | fact addresses
  tail -n +2 /proc/net/route | fact routes
  traits | fact traits
  if has containerd && systemctl cat containerd.service &>/dev/null; then containerd --version | fact containerd; fi
  if owner_wrote_containerd_config; then
    fact containerd-config <"$CONTAINERD_CONFIG"
  elif [[ -f $STATE/originals$CONTAINERD_CONFIG ]]; then
    fact containerd-config <"$STATE/originals$CONTAINERD_CONFIG"
  fi
}

traits() {
  if [[ -d /run/systemd/system ]]; then echo systemd; fi
  if has apt-get || has dnf || has yum; then echo packages; fi
  if [[ -f /etc/kubernetes/kubelet.conf ]]; then echo kubelet-conf; fi
  if has_etcd_data; then echo etcd-data; fi
  if has getenforce && [[ $(getenforce) == Enforcing ]]; then echo selinux; fi
}

look_at_cluster() {
  if ! retry "$API_SECONDS" api_answers; then
    said 2 | fact api-fault
    return
  fi
  ask nodes get nodes -o json
  ask roster -n kube-system get configmap muster-roster --ignore-not-found -o json
  local addresses
  read -ra addresses <<<"$(kube get nodes -o 'jsonpath={.items[*].status.addresses[?(@.type=="InternalIP")].address}')"
  silent_kubelets "${addresses[@]}" | fact silent
  [[ -z $OBJECTS ]] || look_at_objects
  fact admin-conf </etc/kubernetes/admin.conf
}

# ask FACT ARGUMENT...
ask() {
  kube "${@:2}" >"$WORK/answer" 2>"$WORK/said" || fail "cannot read the cluster's $1: $(said 2). Rerun when its API is well."
  fact "$1" <"$WORK/answer"
}

# An object that is not reported is created again, so any doubt is a failure. An unknown kind is no doubt: its
# definition is missing too.
look_at_objects() {
  local template='{{define "one"}}{{printf "[%q,%q,%q,%q," .apiVersion .kind (or .metadata.namespace "") .metadata.name}}'
  template+='{{with .metadata.annotations}}{{printf "%q" (or (index . "muster/declared") "")}}{{else}}""{{end}}]{{"\n"}}{{end}}'
  template+='{{if eq .kind "List"}}{{range .items}}{{template "one" .}}{{end}}{{else}}{{template "one" .}}{{end}}'
  if ! kube get -f - --ignore-not-found -o "go-template=$template" <<<"$OBJECTS" >"$WORK/answer" 2>"$WORK/said" &&
    grep -qvE 'no matches for kind|ensure CRDs are installed|^([EW][0-9]{4} |Warning: |$)' "$WORK/said"; then
    fail "cannot look up the objects of kubernetes.manifests: $(said 3). Rerun when the cluster's API is well."
  fi
  fact objects <"$WORK/answer"
}

STEP="being surveyed"
# What a script of a killed run is still doing is not the host's state yet.
if [[ -f /run/muster.lock ]] && ! flock --shared -w 180 /run/muster.lock true; then
  fail "a Muster script of another run still holds /run/muster.lock. Let it end, then rerun."
fi
look_at_host
if [[ $(mark role) == control-plane && $(mark join) == "done" && -f /etc/kubernetes/admin.conf ]]; then look_at_cluster; fi
date +%s | fact time
