#!/usr/bin/env bash
# Builds Pulumi's Kubernetes provider against the CLI's libraries, so that those compile only once.
set -euo pipefail
: "${OUT:?}" "${PULUMI:?}" "${REVISION:?}" "${VERSION:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

module=github.com/pulumi/pulumi-kubernetes/provider/v4
go mod init lab/pulumi
go get -tool "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi@$PULUMI"
go get "$module/pkg/provider@$REVISION"

# The CLI's newer schema package made this field a pointer. Only SDK generation reads it.
cp -r --no-preserve=mode "$(source_of "$module")" upstream
sed -i 's/Provider: pschema.ResourceSpec{/Provider: \&pschema.ResourceSpec{/' upstream/pkg/gen/schema.go
go mod edit -replace "$module=./upstream"

main_package provider "${0%/*}/go/kubernetes-provider.go"
build pulumi-resource-kubernetes ./provider "-X main.version=$VERSION"
