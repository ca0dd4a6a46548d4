#!/usr/bin/env bash
# Builds the Pulumi CLI.
set -euo pipefail
: "${OUT:?}" "${PULUMI:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

cli=github.com/pulumi/pulumi/pkg/v3/cmd/pulumi
go mod init lab/pulumi
go get -tool "$cli@$PULUMI"
build pulumi "$cli" "-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$PULUMI"
