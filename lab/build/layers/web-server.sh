#!/bin/sh
# The entry point of the example images: serves the pod's host name on port 80.
set -eu
mkdir -p /tmp/www
hostname >/tmp/www/index.html
# Process 1 ignores any signal that it has no handler for.
trap 'exit 0' TERM INT
httpd -f -p 80 -h /tmp/www &
wait $!
