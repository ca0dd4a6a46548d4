#!/bin/bash
# Makes a folder for LOGIN to upload a backup to.
source ../../../ssh/common.sh

install -d -m 711 /var/lib/muster-backup
rm -rf /var/lib/muster-backup/inbox
install -d -m 700 -o "$LOGIN" /var/lib/muster-backup/inbox
fact path <<</var/lib/muster-backup/inbox/archive
