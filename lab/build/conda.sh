#!/usr/bin/env bash
# Fetches PROGRAMS from conda-forge's PACKAGES.
set -euo pipefail
: "${OUT:?}" "${PACKAGES:?}" "${PROGRAMS:?}"

read -ra packages <<<"$PACKAGES"
micromamba create --yes --quiet --root-prefix "$PWD/mamba" --prefix "$PWD/env" \
  --override-channels --channel conda-forge "${packages[@]}"
for program in $PROGRAMS; do install "env/bin/$program" "$OUT/"; done
