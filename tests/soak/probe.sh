#!/bin/bash
# Prints what a lab host and its cluster have, as lines of KEY VALUE. It asks none of Muster's own records.
[[ ! -f /run/muster.lock ]] || flock --shared -w 600 /run/muster.lock true

kube() {
  kubectl --kubeconfig /etc/kubernetes/admin.conf --server "https://${ADDRESS:?}:6443" --request-timeout 5s "$@"
}

swarm() {
  local certs=/etc/muster/swarm/$1
  curl -sS -m 5 --cacert "$certs/ca.pem" --cert "$certs/cert.pem" --key "$certs/key.pem" "https://$ADDRESS:$2"
}

cluster() {
  local pki=/etc/kubernetes/pki/etcd
  kube get --raw /api/v1/nodes | sed 's/^/nodes /'
  echo "data $(kube get -n shop namespace/shop pv/disk pvc/data -o 'jsonpath={..metadata.uid}') $(kube get -n kube-system configmap/coredns -o 'jsonpath={.metadata.uid}')"
  crictl exec "$(crictl ps -q --name '^etcd$')" etcdctl --cacert $pki/ca.crt --cert $pki/peer.crt --key $pki/peer.key \
    --command-timeout 3s member list | xargs echo members
}

{
  echo "logins $(journalctl --no-pager -t sshd -o cat | grep -c '^Accepted')"
  if [[ -f /etc/kubernetes/kubelet.conf ]]; then
    # A reset, or a second join, changes the file.
    echo "life $(stat -c '%i/%Y' /etc/kubernetes/pki/ca.crt)"
    echo "authority $(sha256sum </etc/kubernetes/pki/ca.crt)"
    echo "page $(curl -s -m 2 http://10.96.0.80/)"
    pod=$(crictl ps -q --name '^web$' | head -n 1)
    echo "resolved $(crictl exec "$pod" timeout 3 wget -qO- http://web.default.svc.cluster.local/)"
  elif [[ -f /etc/muster/swarm/etcd/key.pem ]]; then
    echo "life $(stat -c '%i/%Y' /etc/muster/swarm/etcd/key.pem)"
    echo "authority $(sha256sum </etc/muster/swarm/etcd/ca.pem)"
  fi
  if [[ -f /etc/kubernetes/admin.conf ]] && kube get --raw /readyz >/dev/null; then cluster; fi
  if [[ -d /etc/muster/swarm/manager ]]; then
    echo "swarmMembers $(swarm etcd 2379/v2/members)"
    echo "swarmQuorum $(swarm etcd '2379/v2/keys/?quorum=true')"
    echo "swarmInfo $(swarm manager 2376/v1.24/info)"
  fi
} 2>/dev/null
true
