#!/usr/bin/env bash
# Fetches the base branch, and deepens a shallow clone until it has the merge base and all that came after.
# shellcheck source=action/common.sh
. "$GITHUB_ACTION_PATH/action/common.sh"

git rev-parse -q --verify HEAD >/dev/null 2>&1 || fail "There is no checkout here. Run actions/checkout first."
branch=$(event .pull_request.base.ref)
tip=refs/remotes/origin/$branch

# The token is in no file, and in no argument. The empty value drops one that the checkout has kept.
fetch() {
    local header="http.$GITHUB_SERVER_URL/.extraheader" login
    login=$(printf 'x-access-token:%s' "$GH_TOKEN" | base64 | tr -d '\n')
    GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=$header GIT_CONFIG_VALUE_0='' \
        GIT_CONFIG_KEY_1=$header GIT_CONFIG_VALUE_1="AUTHORIZATION: basic $login" \
        git fetch --quiet --no-tags --no-recurse-submodules "$@" origin "+refs/heads/$branch:$tip" "$(git rev-parse HEAD)"
}

is_shallow() { [ "$(git rev-parse --is-shallow-repository)" = true ]; }

# A commit without parents on either side is where the history is cut.
has_enough() {
    git rev-parse -q --verify "$tip" >/dev/null && [ -z "$(git rev-list --max-parents=0 "$tip...HEAD" --)" ]
}

is_shallow || fetch
for depth in 16 128 1024 8192; do
    if is_shallow && ! has_enough; then fetch --depth "$depth"; fi
done
if is_shallow && ! has_enough; then fetch --unshallow; fi
output base "$(git rev-parse "$tip")"
