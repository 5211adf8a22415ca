#!/usr/bin/env bash
# Put what a Hugging Face Docker Space needs, and nothing else, in a new folder.
set -euo pipefail

if [ $# -ne 1 ]; then
    echo "Usage: $0 NEW_DIR" >&2
    exit 2
fi
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p -- "$(dirname -- "$1")"
mkdir -- "$1"
tar -C "$root" --exclude __pycache__ -cf - \
    .dockerignore Dockerfile LICENSE inference.py openenv.yaml pyproject.toml server src | tar -C "$1" -xf -
cat "$root/server/space.md" "$root/README.md" >"$1/README.md"
echo "Staged in $1"
