#!/bin/bash
# Reports the contacts that the etcd member at ADDRESS has, if it answers. Changes nothing.
source api.sh

{ ask etcd "${ADDRESS:?}/v2/keys$CONTACTS" --write-out '\n%{http_code}' 2>&1 || true; } | fact contacts
