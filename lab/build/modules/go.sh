# shellcheck shell=bash
# Sourced by the steps that use Go. Such a step leaves a module in OUT, with every source downloaded, and compile.sh
# builds it later. They share these flags, and so share Go's build cache.
export CGO_ENABLED=0 GOGC=400 GOWORK=off
export GOFLAGS="-buildvcs=false -trimpath -mod=mod"
# Without "direct", a version that the proxy lacks is a plain refusal and no attempt to clone it.
GOPROXY=$(go env GOPROXY)
export GOPROXY=${GOPROXY%[,|]direct}

# new_module NAME [MODULE@VERSION...]. Not `go get`, which fails on a refused module that no program imports.
new_module() {
  local wanted
  cd "$OUT" || return
  go mod init "lab/$1"
  for wanted in "${@:2}"; do go mod edit -require "$wanted"; done
}

# resolving ARGUMENT...: runs go, and replaces each version that the proxy has withdrawn.
resolving() {
  "${NODE:?}" "${BASH_SOURCE[0]%/*}/resolve-modules.js" "$0" "$@"
}

# program NAME PACKAGE [LINKER_FLAGS]: has compile.sh build it.
program() {
  resolving list -deps -tags "${TAGS:-}" "$2" >/dev/null
  printf '%s\n' "$1|$2|${TAGS:-}|${3:-}" >>"$OUT/programs.txt"
}

# main_package NAME SOURCE: makes ./NAME a package of this module.
main_package() {
  install -D -m 644 "$2" "$1/main.go"
}

# Prints the folder that holds MODULE's source.
source_of() {
  resolving mod download "$1" && go list -m -f '{{.Dir}}' "$1"
}
