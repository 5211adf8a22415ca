#!/usr/bin/env bash
# The full Qwen run, against a live server that this script starts and stops.
# Usage: scripts/train-job.sh OUT [OPTION...]    Options go to `claimcourt train`, and override these.
set -euo pipefail
out=${1:?usage: train-job.sh OUT [OPTION...]}
shift
port=${PORT:-8000}
url=http://127.0.0.1:$port

claimcourt serve --no-web --port "$port" &
server=$!
trap 'kill "$server" 2>/dev/null' EXIT
curl --silent --fail --output /dev/null --retry 60 --retry-delay 1 --retry-connrefused "$url/health"

claimcourt train --model Qwen/Qwen2.5-0.5B-Instruct --qlora --env-url "$url" --out "$out" \
  --imitation 0.6 --episodes 5000 --batch 8 --groups 8 --generations 8 --temperature 1.1 "$@"
