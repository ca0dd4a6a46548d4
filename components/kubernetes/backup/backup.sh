#!/bin/bash
# Leaves a backup for LOGIN to fetch, and to delete.
source ./archive.sh

use_site_proxy
make_archive
chown -R "$LOGIN" "$OWN"
fact path <<<"$ARCHIVE"
sha256sum <"$ARCHIVE" | cut -c-64 | fact checksum
