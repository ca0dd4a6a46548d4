#!/bin/bash
# Work that overlaps with the rest of a script. It keeps the script's lock, so a rerun waits for it.
source ../../ssh/common.sh

declare -A BACKGROUND=()

# in_background NAME COMMAND..., unless work of that name has begun. It gets a WORK of its own, and shows no progress.
in_background() {
  [[ -z ${BACKGROUND[$1]:-} ]] || return 0
  local folder
  folder=$(mktemp -d -p "$WORK")
  (
    WORK=$folder
    trap 'echo "${FAILURE:-failed while $STEP: $(tail -n 3 "$WORK/errors"). Fix the fault, then rerun pulumi up.}" >"$WORK/failure"' EXIT
    "${@:2}"
  ) >/dev/null 8>&1 2>>"$folder/errors" &
  BACKGROUND[$1]="$! $folder"
}

# await_background NAME. If that work has failed, so does the script, with its message.
await_background() {
  local pid folder
  read -r pid folder <<<"${BACKGROUND[$1]}"
  unset "BACKGROUND[$1]"
  wait "$pid" || fail "$(cat "$folder/failure" 2>/dev/null || echo "was interrupted while $STEP. Rerun pulumi up.")"
}
