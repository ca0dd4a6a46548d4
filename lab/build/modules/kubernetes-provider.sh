#!/usr/bin/env bash
# The module of Pulumi's Kubernetes provider, on the CLI's libraries, so that those compile only once.
set -euo pipefail
: "${OUT:?}" "${PULUMI:?}" "${REVISION:?}" "${VERSION:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

module=github.com/pulumi/pulumi-kubernetes/provider/v4
new_module pulumi "github.com/pulumi/pulumi/pkg/v3@$PULUMI" "$module@$REVISION"

# The CLI's newer schema package made this field a pointer. Only SDK generation reads it.
source=$(source_of "$module")
cp -r --no-preserve=mode "$source" upstream
sed -i 's/Provider: pschema.ResourceSpec{/Provider: \&pschema.ResourceSpec{/' upstream/pkg/gen/schema.go
go mod edit -replace "$module=./upstream"

main_package provider "${0%/*}/go/kubernetes-provider.go"
program pulumi-resource-kubernetes ./provider "-X main.version=$VERSION"
