#!/usr/bin/env bash
# Downloads PACKAGE for a test to install, with all that it needs beyond the smallest Debian.
set -euo pipefail
: "${OUT:?}" "${PACKAGE:?}"

mkdir "$OUT/partial"
# shellcheck disable=SC2016 # mmdebstrap's shell expands these.
mmdebstrap --mode=root --variant=essential --dpkgopt=force-unsafe-io --aptopt='APT::Sandbox::User "root"' \
  --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -y --download-only -o Dir::Cache::archives="$OUT" install $PACKAGE' \
  bookworm /dev/null
rm -r "$OUT"/{partial,lock}
