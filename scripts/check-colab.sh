#!/usr/bin/env bash
# Run the whole notebook, its install included, on this checkout and in an environment that holds Colab's versions.
# Usage: scripts/check-colab.sh [VENV]    VENV is made if it is not there, which takes 7 GB. Colab has Python 3.12.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
venv=$(realpath "${1:-$scratch/venv}")
cd "$scratch"

[ -d "$venv" ] || "${PYTHON:-python3.12}" -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --requirement "$repository/notebooks/colab-versions.txt"
torch() { "$venv/bin/python" -m pip freeze | grep '^torch'; }
before=$(torch)

sed "s|/content/claimcourt|$repository|; s|--eval-episodes 100|--eval-episodes 8|" \
    "$repository/notebooks/train.ipynb" >train.ipynb
# pip would keep an earlier install, or reuse its wheel if the checkout's folder has a hyphen in its name.
"$venv/bin/python" -m pip uninstall --quiet --yes claimcourt
PIP_NO_CACHE_DIR=1 PATH=$venv/bin:$PATH jupyter execute --inplace --timeout 3600 train.ipynb
"$venv/bin/python" -c 'import nbformat
for cell in nbformat.read("train.ipynb", 4).cells:
    print(*(output.get("text", "") for output in cell.get("outputs", ())), sep="", end="")'
test -s runs/colab/report.html
[ "$(torch)" = "$before" ]
echo "PASSED  the notebook, and Colab's torch is untouched"
