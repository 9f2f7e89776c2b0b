#!/usr/bin/env bash
# Builds this copy of alfred. It does so in its own directory, out of reach of the project's settings for cargo.
# shellcheck source=action/common.sh
. "$GITHUB_ACTION_PATH/action/common.sh"

cd "$GITHUB_ACTION_PATH"
if command -v rustup >/dev/null; then
    RUSTUP_TOOLCHAIN=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
    export RUSTUP_TOOLCHAIN
    rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
fi
CARGO_INCREMENTAL=0 cargo install --locked --force --path . --root "$work" --target-dir "$work/target"
rm -rf "$work/target"
