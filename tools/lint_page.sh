#!/usr/bin/env bash
# Lint the page's JavaScript and check its types. This needs Node; the page has no build step.
set -euo pipefail
cd "$(dirname "$0")/.."

npx --yes @biomejs/biome@2.6.12 ci

tsc() { npx --yes --package typescript@7.1.2 tsc "$@"; }
tsc --version
# tsc follows imports into the files that biome.json exempts, so their findings are dropped here.
exempt=$(node -p 'require("./biome.json").files.includes.filter((each) => each[0] === "!")
  .map((each) => `static/${each.split("/").pop()}(`).join("\n")')
findings=$(tsc --checkJs --allowJs --strict --noEmit --pretty false --target es2024 \
  --module esnext src/burstcal/page/static/*.js 2>&1 | grep -v '^ ' | grep -vF "$exempt" || true)
echo "$findings"
test -z "$findings"
