#!/usr/bin/env bash
# Check a submission: its server answers, its image builds, and OpenEnv accepts it.
# Exits 0 only if all three steps ran and passed.
set -uo pipefail

if [ $# -lt 1 ] || [ $# -gt 2 ] || [ ! -d "${2:-.}" ]; then
    echo "Usage: $0 URL [DIR], where DIR is the checkout" >&2
    exit 2
fi
url=${1%/}
dir=$(cd -- "${2:-.}" && pwd)
PATH=$PATH:$dir/.venv/bin
log=$(mktemp)
trap 'rm -f "$log"' EXIT
passed=0

pass() { echo "PASSED   $1"; passed=$((passed + 1)); }
fail() { echo "FAILED   $1"; tail -n 20 "$log" | sed 's/^/         /'; }
skip() { echo "NOT RUN  $1"; }
has() { command -v "$1" >/dev/null; }

step="1. POST /reset answers 200"
if ! has curl; then
    skip "$step: curl is not installed"
else
    # The token goes through standard input, where no other process can read it.
    status=$(printf '%s' "${CLAIMCOURT_TOKEN:+Authorization: Bearer $CLAIMCOURT_TOKEN}" |
        curl --silent --show-error --max-time 30 --header @- --header 'Content-Type: application/json' \
            --data '{}' --output /dev/null --write-out '%{http_code}' --url "$url/reset" 2>"$log")
    if [ "$status" = 200 ]; then pass "$step"; else fail "$step: got ${status/000/no answer}"; fi
fi

step="2. the image builds within 600 s"
timer=$(command -v timeout || command -v gtimeout)
if ! has docker || ! docker info >/dev/null 2>&1; then
    skip "$step: no Docker engine is running"
elif [ -z "$timer" ]; then
    skip "$step: timeout (GNU coreutils) is not installed"
elif "$timer" 600 docker build "$dir" >"$log" 2>&1; then
    pass "$step"
elif [ $? -eq 124 ]; then
    fail "$step: it took longer"
else
    fail "$step"
fi

step="3. openenv validate passes"
if ! has openenv; then
    skip "$step: openenv is not installed; pip install '.[openenv]'"
elif openenv validate "$dir" >"$log" 2>&1; then
    pass "$step"
else
    fail "$step"
fi

echo "$passed of 3 steps passed."
[ "$passed" -eq 3 ]
