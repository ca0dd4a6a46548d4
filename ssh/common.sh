#!/bin/bash
# Starts every script that runs on a host. Stdout carries facts, for the program; stderr messages, for the operator.
set -euo pipefail
: "${HOST:?}"
exec </dev/null
export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# With these, an inner bash reads the login's own files, and what those print would pass for its answer.
unset SSH_CLIENT SSH2_CLIENT BASH_ENV
umask 022
cd /
WORK=$(mktemp -d -p /run muster.XXXXXX)
# What a command prints to stderr is kept for the message of its failure. Descriptor 8 reaches the operator.
exec 8>&2 2>>"$WORK/errors"
STEP=starting
FAILURE=
# A function that a failure calls. What it prints ends the message.
UNDO=

# fact NAME < VALUE. Framed and encoded, so that banners and chatty profiles cannot corrupt it.
fact() {
  printf '\nmuster-fact %s %s\n' "$1" "$(base64 -w0)"
}

say() {
  if [[ ${SECRETS[*]-} ]]; then redact <<<"$HOST: $*"; else echo "$HOST: $*"; fi >&8
}

step() {
  STEP=$*
  : >"$WORK/errors"
  say "$*"
}

# Ends the script. Give the cause and the remedy. In a subshell, the message is lost.
fail() {
  FAILURE=$*
  exit 1
}

# Hides bootstrap tokens, certificate keys, the passwords in URLs, and the SECRETS among this script's values.
redact() {
  local text secret
  text=$(cat)
  for secret in ${SECRETS[@]+"${SECRETS[@]}"}; do text=${text//"$secret"/[secret]}; done
  sed -E 's/\b[a-z0-9]{6}\.[a-z0-9]{16}\b/[token]/g; s/(^|[^:])\b[0-9a-f]{64}\b/\1[key]/g; s#://[^/@ ]+@#://[login]@#g' <<<"$text"
}

# Keeps a command's output for `last_output`, and out of the log.
quietly() {
  "$@" >"$WORK/output" 2>&1
}

# The end of what the last quiet command printed.
last_output() {
  { grep -vE '^(\s*$|To see the stack trace)' "$WORK/output" || true; } | tail -n "${1:-6}" | cut -c1-500
}

# Of a log on stdin, the line that most likely says why its program ended: the last fatal one, else error, else any.
telling_line() {
  awk '/^F[0-9][0-9][0-9][0-9] |^panic:|^Error:|"command failed"|"level":"(fatal|panic)"|level=fatal|\[FATAL\]|\[ALERT\].*(parsing|cannot|Cannot)|Failed at step/ { fatal = $0 }
    /^(Start|Stopp)(ed|ing) |^Failed to start |^[^ ]+\.service: / { next }
    /^E[0-9][0-9][0-9][0-9] |[Ee]rror|ERROR/ { error = $0 }
    NF { last = $0 }
    END { print substr(fatal ? fatal : error ? error : last, 1, 500) }' | tr -d '\000-\011\013-\037'
}

# retry SECONDS COMMAND...
retry() {
  local end=$((SECONDS + $1))
  shift
  until "$@"; do
    ((SECONDS < end)) || return 1
    sleep 0.5
  done
}

has() {
  command -v "$1" >/dev/null
}

# mark KEY prints a field of the mark in STATE.
mark() {
  [[ ! -f $STATE/mark ]] || sed -n "s/^$1=//p" "$STATE/mark"
}

# probe ADDRESS:PORT [SECONDS] prints how a TCP connection ends: open, refused, rejected (by ICMP) or silent.
probe() {
  local words status=0
  # shellcheck disable=SC2016 # The inner shell expands these.
  words=$(timeout "${2:-3}" bash -c ': >"/dev/tcp/${1%:*}/${1##*:}"' probe "$1" 2>&1) || status=$?
  case $status:$words in
    0:*) echo open ;;
    124:*) echo silent ;;
    *refused*) echo refused ;;
    *) echo rejected ;;
  esac
}

# A script outlives a killed pulumi, so the next one waits for it.
lock() {
  exec 9>/run/muster.lock
  flock -w 600 9 || fail "an earlier Muster script still holds /run/muster.lock. Let it end, then rerun pulumi up."
}

# With REPORT_ONLY, a failure is a fact and not an exit code, so that one host does not stop the others.
finish() {
  local status=$? message cause
  if ((status != 0)); then
    cause=$(tail -n 3 "$WORK/errors" | cut -c1-500)
    message=$(redact <<<"$HOST: ${FAILURE:-failed while $STEP${cause:+: $cause}. Fix the fault, then rerun pulumi up.}")
    [[ -z $UNDO ]] || message+=$'\n'$("$UNDO" || true)
  fi
  # Work in the background may still be writing there.
  rm -rf "$WORK" || true
  ((status != 0)) || return 0
  echo "$message" >&8
  [[ -n ${REPORT_ONLY:-} ]] || exit 1
  fact failure <<<"$message"
  exit 0
}
trap finish EXIT
trap 'fail "ran out of time while $STEP. Check the load and the network of the host, then rerun pulumi up."' TERM
