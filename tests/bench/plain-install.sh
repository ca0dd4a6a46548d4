#!/bin/bash
# install_programs NAME... downloads each in turn, and checks its checksum.
install_programs() {
  local i name
  cd "$(mktemp -d)" || return
  for i in "${!DOWNLOADS[@]}"; do
    name=${DOWNLOADS_NAME[i]}
    [[ " $* " == *" $name "* ]] || continue
    curl --fail --silent --location --output file "${DOWNLOADS_URL[i]}" --output sums "${DOWNLOADS_CHECKSUM_URL[i]}"
    grep -q "$(sha256sum <file | cut -c-64)" sums
    case $name in
      containerd) tar -xzf file -C /usr/local ;;
      cni-plugins) tar -xzf file -C /opt/cni/bin ;;
      crictl) tar -xzf file -C /usr/local/bin ;;
      *) install file "/usr/local/bin/$name" ;;
    esac
  done
}
