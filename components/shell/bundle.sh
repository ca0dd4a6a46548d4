#!/bin/bash
# The files that a host was sent from a bundle. An image's file has its name, with + for each / and = for each :.
source ./fail.sh

BUNDLE=/var/lib/muster-bundle

# Pinned, because the kubelet's garbage collection would delete what the host cannot pull again.
import_images() {
  local file image naming
  for file in "$BUNDLE"/images/{amd64,arm64}/*.tar; do
    [[ -f $file ]] || continue
    image=$(basename "$file" .tar | tr '+=' '/:')
    step "importing $image"
    # An archive can hold a tag, but no digest.
    if [[ $image == *@* ]]; then naming=(--index-name "$image"); else naming=(); fi
    quietly ctr -n k8s.io images import "${naming[@]}" "$file" ||
      fail_fixable "cannot import $image: $(last_output 1). Check that /var/lib has room"
    # CRI sees the image only a moment later.
    retry 10 quietly crictl inspecti "$image" || true
    ctr -n k8s.io images label "$image" io.cri-containerd.pinned=pinned >/dev/null
    rm "$file"
  done
}

# obtain_for_docker IMAGE COMMAND... has the Docker client COMMAND load it from the bundle, or else pull it.
obtain_for_docker() {
  local short=${1#docker.io/} name file
  [[ ${short##*/} == *:* ]] || short+=:latest
  for name in "$short" "docker.io/$short" "docker.io/library/$short"; do
    file=$BUNDLE/images/docker/$(tr '/:' '+=' <<<"$name").tar
    [[ ! -f $file ]] || break
  done
  if [[ -n $BUNDLED && -f $file ]]; then "${@:2}" load --input "$file"; else "${@:2}" pull "$1"; fi
}
