#!/bin/bash
# Stays on a control plane. `now` puts a backup in the bucket, `scheduled` does unless another control plane has, and
# `list` prints the names of this cluster's.
source ./archive.sh

export RCLONE_CONFIG=/dev/null RCLONE_S3_PROVIDER=Other RCLONE_S3_NO_CHECK_BUCKET=true RCLONE_S3_CHUNK_SIZE=16M RCLONE_S3_UPLOAD_CONCURRENCY=2 \
  RCLONE_S3_ENDPOINT=$ENDPOINT RCLONE_S3_REGION=$REGION RCLONE_S3_ACCESS_KEY_ID=$ACCESS_KEY RCLONE_S3_SECRET_ACCESS_KEY=$SECRET_KEY
# With the cluster's ID, so that a cluster which was built anew deletes none of the former one's.
ENDING=Z-$(mark cluster | cut -c-8).tar.gz.age

in_bucket() {
  rclone --contimeout 10s --retries 2 --low-level-retries 3 --buffer-size 0 "$@" 2>"$WORK/output" ||
    fail "cannot use $BUCKET at $ENDPOINT: $(last_output 2 | tr -s '\n\t' ' ')"
}

# Oldest first, in $WORK/names.
read_names() {
  in_bucket lsf --files-only ":s3:$BUCKET" >"$WORK/all"
  { grep -xE "muster-[0-9]{8}T[0-9]{6}$ENDING" "$WORK/all" || true; } | sort >"$WORK/names"
}

back_up() {
  local name
  read_names
  ! grep -qxF "$1" "$WORK/names" || return 0
  make_archive
  step "sending $1"
  in_bucket copyto "$ARCHIVE" ":s3:$BUCKET/$1"
  discard
  read_names
  while read -r name; do
    # Another control plane may have been quicker.
    [[ $name == "$1" ]] || quietly rclone deletefile ":s3:$BUCKET/$name" </dev/null || say "cannot delete $name: $(last_output 1)"
  done < <(head -n "-$KEEP" "$WORK/names")
}

use_site_proxy
case $1 in
  list)
    read_names
    cat "$WORK/names"
    ;;
  now) back_up "muster-$(date -u +%Y%m%dT%H%M%S)$ENDING" ;;
  # All control planes give it the same name, and start at different times, so mostly one takes it.
  scheduled)
    name=muster-$(date -u +%Y%m%dT%H%M00)$ENDING
    sleep $((RANDOM % 30))
    back_up "$name"
    ;;
esac
