# shellcheck shell=bash
# Sourced by the steps that make image layers. A layer is a folder here, until `seal` makes it NAME.tar in OUT.

# add LAYER FILE PATH
add() {
  install -D "$2" "$1$3"
}

# Layers are not compressed: every host unpacks them, and the network is free.
seal() {
  local layer
  for layer in "$@"; do
    tar --create --sort=name --mtime=@0 --owner=0 --group=0 --file "$OUT/$layer.tar" -C "$layer" .
    sha256sum <"$OUT/$layer.tar" | cut -c-64 >"$OUT/$layer.sha256"
  done
}
