# shellcheck shell=bash
# What the steps of action.yml share.
set -euo pipefail

# shellcheck disable=SC2034 # the steps use it
work=$RUNNER_TEMP/alfred

# A value from the event that started the workflow, or nothing.
event() { jq -r "($1) // empty" "$GITHUB_EVENT_PATH"; }

output() { printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"; }

fail() {
    echo "::error title=alfred::$1"
    exit 2
}

sha256() { shasum -a 256 | cut -d ' ' -f 1; }

# A fork that has been deleted has no id, and is a fork all the same.
is_from_a_fork() { [ "$(event .pull_request.head.repo.id)" != "$(event .pull_request.base.repo.id)" ]; }

# On GitHub Enterprise Server, gh wants the host and the token under other names.
gh() { GH_HOST=${GITHUB_SERVER_URL#*://} GH_ENTERPRISE_TOKEN=$GH_TOKEN command gh "$@"; }
