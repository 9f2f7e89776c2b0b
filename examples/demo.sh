#!/bin/sh
# Builds alfred, and takes a copy of examples/coupons from its plan to a merged main.
# With ALFRED set to a binary, that one is used and nothing is built.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
if [ -z "${ALFRED:-}" ]; then
    (cd "$root" && cargo build --locked)
    ALFRED=$(cd "$root" && cd "${CARGO_TARGET_DIR:-target}" && pwd)/debug/alfred
fi
unset CARGO_TARGET_DIR

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$root/examples/coupons" "$scratch/shop"
cd "$scratch/shop"

# The demo needs nothing of your git settings, and leaves nothing in your home.
export GIT_CONFIG_GLOBAL=/dev/null XDG_CACHE_HOME="$scratch/cache"
git init -q -b main
git config user.name demo
git config user.email demo@example.invalid
cargo generate-lockfile -q --offline
git add -A
git commit -qm "Open the shop"

alfred() {
    echo "\$ alfred $*"
    "$ALFRED" "$@" 2>&1
}

echo "# The agent is a script, not a model. It says done with no work, then with a test that proves nothing."
alfred plan ready
alfred dev
alfred report
alfred merge --local
echo "\$ git log --format=%s main"
git --no-pager log --format=%s main
