#!/bin/bash
# Starts a cluster again from ARCHIVE, on one prepared control plane, under its old CA.
source ../shell/kubeadm.sh

# Beside etcd's data if that is restored here, so that it can be moved into place.
folder=/var/lib/muster-restore
[[ -z $OWN_ETCD ]] || folder=$ETCD_DATA/muster-restore

# from_etcd_image PROGRAM ARGUMENT...
from_etcd_image() {
  rm -rf "$folder/data"
  quietly ctr -n k8s.io run --rm --mount "type=bind,src=$folder,dst=/restore,options=rbind:rw" "$IMAGE" "muster-restore-$$" \
    "$1" snapshot restore /restore/etcd.db --data-dir /restore/data --name "$NAME" \
    --initial-cluster "$NAME=https://$ADDRESS:2380" --initial-advertise-peer-urls "https://$ADDRESS:2380" "${@:2}"
}

restore_etcd() {
  local bump=(--bump-revision 1000000000 --mark-compacted)
  step "restoring etcd"
  IMAGE=$(direct kubeadm config images list --config "$WORK/kubeadm.yaml" 2>/dev/null | grep '/etcd:')
  IMAGE=${IMAGE/%:"$UNFIT_TAG"/:$FIT_TAG}
  quietly crictl inspecti "$IMAGE" || quietly crictl pull "$IMAGE" ||
    fail "cannot pull $IMAGE: $(last_output 1). Let the host reach that registry."
  # The revision is bumped, so that kubelets restart their watches. Older images lack etcdutl or these flags.
  from_etcd_image etcdutl "${bump[@]}" || from_etcd_image etcdctl "${bump[@]}" ||
    from_etcd_image etcdutl || from_etcd_image etcdctl ||
    fail "cannot restore the snapshot: $(last_output 2). Try an older backup."
  mv "$folder/data/member" "$ETCD_DATA/"
}

lock
! has_joined || [[ ! -f /etc/kubernetes/kubelet.conf ]] || fail "has a cluster again. There is nothing to restore."
begin_joining
rm -rf "$folder"
install -d -m 700 ${OWN_ETCD:+"$ETCD_DATA"} "$folder"
quietly tar -xzf "$ARCHIVE" -C "$folder" etcd.db pki || fail "cannot unpack the backup: $(last_output 1). Check that $folder has room."
rm -r "${ARCHIVE%/*}"
mkdir -p /etc/kubernetes
cp -a "$folder/pki" /etc/kubernetes/
[[ -z $OWN_ETCD ]] || restore_etcd
rm -rf "$folder"
step "running kubeadm init"
run_kubeadm init --skip-token-print --ignore-preflight-errors "$IGNORED_ERRORS" || kubeadm_failed init
write_mark "done"
