#!/usr/bin/env bash
# Installs the real programs that the tests run against, and prints their folder. What cannot be
# installed here is left out, and its tests are skipped.
set -euo pipefail
cd "$(dirname "$0")"

# Gitea and PostgreSQL refuse to run as root, and `nobody` cannot enter root's home.
tools=$([ "$EUID" = 0 ] && echo /opt || echo "${XDG_CACHE_HOME:-$HOME/.cache}")/argus-test-tools
packages=(actionlint cargo-deny flux gitea kubernetes-helm nginx postgresql shellcheck)
if command -v micromamba >/dev/null; then
  # The stamp holds the list, so that a machine with an earlier one gets what was added.
  if [ "$(cat "$tools/.complete" 2>/dev/null)" != "${packages[*]}" ]; then
    action=$([ -e "$tools/.complete" ] && echo install || echo create)
    micromamba "$action" -q -y -p "$tools" -c conda-forge "${packages[@]}" >&2
    echo "${packages[*]}" >"$tools/.complete"
  fi
  if [ "$EUID" = 0 ] && command -v apt-get >/dev/null; then
    ./cluster.sh install >/dev/null
  fi
fi
for package in chromium nodejs pgbouncer; do
  if ! command -v ${package%js} >/dev/null && [ "$EUID" = 0 ] && command -v apt-get >/dev/null; then
    { apt-get update -qq && apt-get install -y -qq --no-install-recommends $package; } >&2
  fi
done
echo "$tools/bin"
