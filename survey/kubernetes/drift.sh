#!/bin/bash
# Reports how a node differs from what Muster set up, as lines of KIND TEXT. Changes nothing.
source ./node.sh

changed_files() {
  local i path kind
  for i in "${!FILES[@]}"; do
    path=${FILES_PATH[i]} kind=setup
    [[ $path != /etc/containerd/* ]] || kind=runtime
    [[ ! -e $path ]] || printf '%s' "${FILES_TEXT[i]}" | cmp -s - "$path" || echo "$kind $path was changed"
  done
  for i in "${!LISTED[@]}"; do
    path=${LISTED_PATH[i]} kind=${LISTED_KIND[i]}
    [[ -e $path ]] || { echo "$kind $path is missing" && continue; }
    cmp -s <(base64 -d <<<"${LISTED_BASE64[i]}") "$path" && ((8#$(stat -c %a "$path") == 8#${LISTED_MODE[i]})) || echo "$kind $path was changed"
  done
  while read -r path; do [[ -e $path || " ${LISTED_PATH[*]-} " == *" $path "* ]] || echo "setup $path is missing"; done <"$STATE/ledger"
  if owner_wrote_containerd_config; then echo "runtime $CONTAINERD_CONFIG was changed"; fi
  [[ -f $STATE/checksums ]] || return 0
  { sha256sum --check --quiet "$STATE/checksums" 2>/dev/null || true; } |
    sed -E 's/^(.*): FAILED$/config \1 was changed/; s/^(.*): FAILED .*/config \1 is missing/'
}

changed_units() {
  local unit state
  for unit in "${UNITS[@]}"; do
    state=$(systemctl is-enabled "$unit" 2>/dev/null) || true
    [[ $state == enabled ]] || echo "setup $unit is ${state:-missing}"
    state=$(systemctl is-active "$unit") || echo "setup $unit is $state"
  done
}

changed_kernel() {
  local key wanted found
  while read -r key _ wanted; do
    found=$(sysctl -n "$key" 2>/dev/null | tr '\t' ' ') || found=missing
    [[ $found == "$(tr -s '\t ' ' ' <<<"$wanted")" ]] || echo "setup $key is $found, not $wanted"
  done < <(grep '=' <<<"$SYSCTL")
  (($(wc -l </proc/swaps) < 2)) || echo "setup swap is on"
}

STEP="being compared with its set-up"
# A host that was reset has nothing to compare. The next run joins it again.
[[ $(mark join) == "done" ]] || exit 0
{
  changed_files
  changed_units
  changed_kernel
} | fact drift
