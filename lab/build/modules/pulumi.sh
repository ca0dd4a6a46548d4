#!/usr/bin/env bash
# The module of the Pulumi CLI.
set -euo pipefail
: "${OUT:?}" "${PULUMI:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

new_module pulumi "github.com/pulumi/pulumi/pkg/v3@$PULUMI"
program pulumi github.com/pulumi/pulumi/pkg/v3/cmd/pulumi \
  "-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$PULUMI"
