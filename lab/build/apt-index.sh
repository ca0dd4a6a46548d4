#!/usr/bin/env bash
# index_repository FOLDER makes an apt repository of the packages in it.
index_repository() (
  cd "$1" || exit
  rm -rf partial lock
  # apt writes an epoch's colon as %3a, which would need escaping again in a URL.
  for file in *%*.deb; do mv "$file" "${file//%3a/.}"; done
  dpkg-scanpackages . >Packages
  printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru)" "$(sha256sum <Packages | cut -c-64)" \
    "$(stat -c %s Packages)" >Release
)
