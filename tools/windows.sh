#!/usr/bin/env bash
# Runs the demo, a project and the tests with Windows Python under Wine: make test-windows
# Needs Wine 8 or later (64 bits), micromamba and binutils. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
work=${WINDOWS_BUILD:-$root/build/windows}
uv=${UV:-uv}

export WINEPREFIX=$work/prefix WINEDEBUG=-all OPENBLAS_NUM_THREADS=1
# No Mono and no Gecko, and Microsoft's C library before Wine's.
export WINEDLLOVERRIDES='mscoree=;mshtml=;ucrtbase=n,b'
unset PYTHONPATH PYTHONPYCACHEPREFIX PYTHONDONTWRITEBYTECODE

on_windows() { printf 'Z:%s' "${1//\//\\}"; }

install_python() {
  rm -rf "$work/python"
  micromamba create -q -y -p "$work/python" --platform win-64 -c conda-forge python=3.12
  # Wine 8 lacks three things: WMI, CopyFile2 and ProcessPrng.
  rm "$work/python/DLLs/_wmi.pyd"
  printf 'import _winapi\n\ndel _winapi.CopyFile2\n' >"$work/python/Lib/sitecustomize.py"
  printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$work/prng.def"
  ld -m i386pep --shared -o "$work/python/bcryptprimitives.dll" "$work/prng.def"
  wine wineboot -i
  wine winecfg -v win10
  touch "$work/has-python"
}

install_packages() {
  rm -rf "$work/site"
  "$uv" pip install -q --target "$work/site" --python-version 3.12 \
    --python-platform x86_64-pc-windows-msvc "$root[test]"
  # The checkout is what runs. Only the package's metadata stays.
  rm -r "$work/site/burstcal"
  touch "$work/has-packages"
}

# Wine gives Python no usable console, so it gets pipes.
python() {
  WINEPATH=$(on_windows "$work/python/Library/bin") \
    PYTHONPATH="$(on_windows "$root/src");$(on_windows "$work/site")" \
    wine "$work/python/python.exe" "$@" </dev/null 2>&1 | cat
}

burstcal() {
  echo "> burstcal $*"
  python -m burstcal "$@"
}

# Stands in for a person: copies the simulated truth into a sheet.
fill_in() {
  python -c '
import sys, polars as pl
sheet = pl.read_csv(sys.argv[1], infer_schema=False)
truth = pl.read_csv(sys.argv[2]).group_by("sequence").agg(pl.col("class").str.join("|"))
sheet.update(truth, on="sequence").write_csv(sys.argv[1])' "$@"
}

try_commands() {
  rm -rf "$work/run"
  mkdir -p "$work/run/R&D é"
  cd "$work/run/R&D é"
  burstcal demo -o demo
  burstcal simulate --species 3 --sites 8 --signal 4 -o survey
  burstcal start 'survey\scores.csv' -o 'my park'
  burstcal sample 'my park' -n 300 -o sheet.csv
  fill_in sheet.csv 'survey\labels.csv'
  burstcal add 'my park' --labels sheet.csv
  burstcal run 'my park'
  burstcal estimate 'my park' -o tables
  test -s demo/report.html -a -s 'my park/result/report.html' -a -s tables/species.csv
}

mkdir -p "$work"
[ -e "$work/has-python" ] || install_python
[ "$work/has-packages" -nt pyproject.toml ] || install_packages
[ -n "${TESTS_ONLY:-}" ] || (try_commands)
# Dask's local cluster never finishes starting under Wine 8.
python -m pytest -q -p no:cacheprovider --deselect tests/workers/test_workers.py::test_dask "$@"
