#!/bin/bash
# Keeps PROGRAM in memory, for root alone, until its step starts it. It drops what a killed run left for that step.
source ../common.sh

STEP="receiving a script"
rm -f "${KEPT%.*}".*
(umask 077 && printf 'rm %q\n%s\n' "$KEPT" "$PROGRAM" >"$KEPT")
