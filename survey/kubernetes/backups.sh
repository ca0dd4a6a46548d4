#!/bin/bash
# Asks the bucket through the program that takes the backups, which has its keys. Changes nothing.
source ./node.sh

if [[ -f $BACKUP_PROGRAM ]]; then
  if quietly bash "$BACKUP_PROGRAM" list; then fact names <"$WORK/output"; else last_output 1 | fact fault; fi
fi
date +%s | fact time
