#!/usr/bin/env bash
# Takes the binary of the release that this copy of the action is, by its checksum.
# Where there is none, it gives the key under which a build of this copy is cached.
# shellcheck source=action/common.sh
. "$GITHUB_ACTION_PATH/action/common.sh"

cd "$GITHUB_ACTION_PATH"
echo "$work/bin" >>"$GITHUB_PATH"
tag=v$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
case $RUNNER_OS-$RUNNER_ARCH in
Linux-X64) target=x86_64-unknown-linux-gnu ;;
Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
macOS-X64) target=x86_64-apple-darwin ;;
macOS-ARM64) target=aarch64-apple-darwin ;;
*) fail "alfred runs on Linux and macOS, and this is $RUNNER_OS $RUNNER_ARCH." ;;
esac
name=alfred-$tag-$target
download=$(mktemp -d "$work/download.XXXXXX")

is_the_release() {
    [ -n "$ACTION_REPOSITORY" ] || return
    [ "$ACTION_REF" = "$tag" ] ||
        [ "$ACTION_REF" = "$(gh api "repos/$ACTION_REPOSITORY/commits/$tag" --jq .sha 2>/dev/null)" ]
}

if is_the_release &&
    gh release download "$tag" --repo "$ACTION_REPOSITORY" --dir "$download" --pattern "$name.tar.gz" --pattern SHA256SUMS &&
    [ -f "$download/$name.tar.gz" ]; then
    if [ -z "$CHECKSUM" ] && [ -f "$download/SHA256SUMS" ]; then
        CHECKSUM=$(awk -v file="$name.tar.gz" '$2 == file { print $1 }' "$download/SHA256SUMS")
    fi
    found=$(sha256 <"$download/$name.tar.gz")
    [ "$found" = "$(tr A-F a-f <<<"${CHECKSUM#sha256:}")" ] ||
        fail "$name.tar.gz has the checksum $found, and ${CHECKSUM:-none} was expected. It was not run."
    tar -xzf "$download/$name.tar.gz" -C "$work/bin" --strip-components 1 "$name/alfred"
    exit
fi

source=$(find Cargo.toml Cargo.lock src templates -type f -print0 | LC_ALL=C sort -z | xargs -0 shasum -a 256 | sha256)
# ImageOS stands for the C library that the build is linked to.
output build-key "alfred-binary-$target-${ImageOS:-}-$source"
