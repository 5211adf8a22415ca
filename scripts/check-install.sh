#!/usr/bin/env bash
# Install the last commit as a user would, from a wheel and from a git URL, each into a new environment outside the
# checkout. `eval` and `serve` must work on at most 50 packages, and `Client` and `train` with their extras.
# The `train` extra must also resolve beside the newest vLLM, and beside the newest that TRL takes.
# Usage: scripts/check-install.sh [REQUIREMENT...]    Requirements, such as a pinned torch, go in before the extras.
set -euo pipefail
repository=git+file://$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$scratch"' EXIT
cd "$scratch"

fresh() {
    rm -rf venv runs
    "${PYTHON:-python3}" -m venv venv
    venv/bin/pip install --quiet --upgrade pip # before version 24, it misreads a local git URL
}

check() {
    local source=$1 url
    shift
    fresh
    venv/bin/pip install --quiet --report base.json "claimcourt @ $source"
    venv/bin/python -c 'import json; n = len(json.load(open("base.json"))["install"]); assert n <= 50, f"{n} packages"'
    venv/bin/python -c 'import importlib.util as u; assert not u.find_spec("torch"), "torch is installed"'
    venv/bin/python -c 'from claimcourt import *; help("claimcourt")' >/dev/null
    venv/bin/claimcourt eval --agent reference --episodes 10 --out runs/here >/dev/null

    exec 3< <(exec venv/bin/claimcourt serve --port 0)
    server=$!
    read -r _ _ url <&3
    venv/bin/claimcourt eval --agent reference --episodes 10 --env-url "$url" --out runs/served >/dev/null
    cmp runs/here/episodes.jsonl runs/served/episodes.jsonl
    for page in "" web/court.css; do curl --silent --show-error --fail --location --output /dev/null "$url/$page"; done
    venv/bin/pip install --quiet "claimcourt[openenv] @ $source"
    venv/bin/python -c "from claimcourt import Client
with Client('$url') as env: env.reset()"
    kill "$server"
    server=

    [ $# -eq 0 ] || venv/bin/pip install --quiet "$@"
    venv/bin/pip install --quiet "claimcourt[train] @ $source"
    venv/bin/claimcourt train --episodes 32 --imitation 0.5 --groups 2 --eval-episodes 2 --out runs/trained >/dev/null
    test -s runs/trained/report.html
    echo "PASSED  eval, serve, Client and train from ${source%%:*}"
}

fresh
venv/bin/pip wheel --quiet --no-deps --wheel-dir dist "$repository"
venv/bin/pip install --quiet uv
newest() { venv/bin/uv pip compile --quiet --python-version 3.12 --python-platform x86_64-manylinux_2_35 - | grep '^vllm=='; }
for wanted in vllm 'trl[vllm]>=1.21,<1.22'; do
    vllm=$(echo "$wanted" | newest)
    printf '%s\n' "$vllm" "claimcourt[train] @ file://$(echo "$scratch"/dist/*.whl)" | newest >/dev/null
    echo "PASSED  the train extra resolves beside $vllm"
done
check "file://$(echo "$scratch"/dist/*.whl)" "$@"
check "$repository" "$@"
