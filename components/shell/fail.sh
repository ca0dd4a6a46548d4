#!/bin/bash
source ../../ssh/common.sh

# fail_fixable LINE... The last line ends in a remedy.
fail_fixable() {
  fail "$(printf '%s\n' "$@"), then rerun pulumi up."
}
