# shellcheck shell=bash
# Sourced by the steps that compile Go. They share these flags, and so share Go's build cache.
export CGO_ENABLED=0 GOGC=400 GOWORK=off
export GOFLAGS="-buildvcs=false -trimpath -mod=mod -gcflags=all=-dwarf=false"

# build NAME PACKAGE [LINKER_FLAGS]
build() {
  go build -o "$OUT/$1" -ldflags "-s -w ${3:-}" "$2"
}

# main_package NAME SOURCE: makes ./NAME a package of this module.
main_package() {
  install -D -m 644 "$2" "$1/main.go"
}

# Prints the folder that holds MODULE's source.
source_of() {
  go mod download "$1"
  go list -m -f '{{.Dir}}' "$1"
}
