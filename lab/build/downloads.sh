#!/usr/bin/env bash
# Lays out one release's programs in two ways:
#   mirror/  at upstream's paths, in upstream's archives, with checksums in upstream's formats
#   staged/  as a preloaded host has them
#   runtime/ containerd and runc where Debian's packages have them
# The paths are spelled out here, not taken from the product, so that a wrong path in the product fails.
set -euo pipefail
: "${OUT:?}" "${ARCH:?}" "${DEBIAN:?}" "${KUBERNETES:?}" "${CLUSTER_PROGRAMS:?}" "${CLUSTER_MODULE:?}"
: "${VERSION:?}" "${CONTAINERD:?}" "${RUNC:?}" "${CNI:?}" "${CRICTL:?}" "${FLANNEL:?}" "${ETCD:?}" "${ETCD_RELEASE:?}"
# Without these two, the release gets Debian's containerd and runc.
containerd_programs=${CONTAINERD_PROGRAMS:-$DEBIAN/preloaded/usr/bin}
runc_program=${RUNC_PROGRAM:-$DEBIAN/preloaded/usr/sbin}/runc

enter() {
  mkdir -p "$OUT/mirror/$1"
  cd "$OUT/mirror/$1"
}

pack() {
  tar --create --use-compress-program='gzip -1' --file "$@"
}

digest() {
  sha256sum <"$1" | cut -c-64
}

# stage NAME VERSION FILE...
stage() {
  install -D -t "$OUT/staged/opt/muster/$1/$2" "${@:3}"
}

publish_containerd() {
  local file=containerd-static-$CONTAINERD-linux-$ARCH.tar.gz
  install -D -t "$OUT/runtime/usr/bin" "$containerd_programs"/{containerd,containerd-shim-runc-v2,ctr}
  enter "github.com/containerd/containerd/releases/download/v$CONTAINERD"
  pack "$file" -C "$OUT/runtime/usr" bin/{containerd,containerd-shim-runc-v2,ctr}
  sha256sum "$file" >"$file.sha256sum"
}

publish_runc() {
  local file
  enter "github.com/opencontainers/runc/releases/download/v$RUNC"
  install -D -t "$OUT/runtime/usr/sbin" "$runc_program"
  cp "$runc_program" "runc.$ARCH"
  {
    printf -- '-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n'
    # Upstream lists every architecture. A host that reads another line gets a digest that does not match.
    for file in libseccomp.tar.gz runc.{386,amd64,arm64,armel,armhf,ppc64le,riscv64,s390x,tar.xz}; do
      if [ -f "$file" ]; then sha256sum "$file"; else echo "$(digest <(echo "$file"))  $file"; fi
    done
    printf -- '-----BEGIN PGP SIGNATURE-----\n\n%s\n-----END PGP SIGNATURE-----\n' "$(echo unsigned | base64)"
  } >runc.sha256sum
}

publish_cni_plugins() {
  local file=cni-plugins-linux-$ARCH-v$CNI.tgz
  enter "github.com/containernetworking/plugins/releases/download/v$CNI"
  pack "$file" -C "$DEBIAN/extras/usr/lib/cni" .
  sha256sum "$file" >"$file.sha256"
  stage cni-plugins "$CNI" "$DEBIAN"/extras/usr/lib/cni/*
}

publish_crictl() {
  local file=crictl-v$CRICTL-linux-$ARCH.tar.gz
  enter "github.com/kubernetes-sigs/cri-tools/releases/download/v$CRICTL"
  pack "$file" -C "$CLUSTER_PROGRAMS" crictl
  digest "$file" >"$file.sha256"
  stage crictl "$CRICTL" "$CLUSTER_PROGRAMS/crictl"
}

publish_etcd() {
  local name=etcd-v$ETCD_RELEASE-linux-$ARCH
  enter "github.com/etcd-io/etcd/releases/download/v$ETCD_RELEASE"
  pack "$name.tar.gz" -C "$ETCD" --transform "s#^#$name/#" etcd etcdctl etcdutl
  { echo "$(digest <(echo other))  etcd-v$ETCD_RELEASE-darwin-amd64.zip" && sha256sum "$name.tar.gz"; } >SHA256SUMS
}

publish_kubernetes() {
  local program
  enter "dl.k8s.io/release/$VERSION/bin/linux/$ARCH"
  for program in kubeadm kubelet kubectl; do
    ln "$KUBERNETES/$program" .
    # No newline, as upstream.
    printf %s "$(digest "$program")" >"$program.sha256"
    stage "$program" "$VERSION" "$program"
  done
}

publish_flannel() {
  enter "github.com/flannel-io/flannel/releases/download/v$FLANNEL"
  # As upstream's release makes it. Documentation/kube-flannel.yml differs.
  "$CLUSTER_PROGRAMS/kubectl" kustomize "$CLUSTER_MODULE/kube-flannel" >kube-flannel.yml
}

publish_containerd
publish_runc
publish_cni_plugins
publish_crictl
publish_etcd
publish_kubernetes
publish_flannel
