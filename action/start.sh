#!/usr/bin/env bash
# Decides what the action does for this event, and keeps a fork's code away from what it could steal.
# shellcheck source=action/common.sh
. "$GITHUB_ACTION_PATH/action/common.sh"

rm -rf "$work/result" "$work/results"
mkdir -p "$work/bin" "$work/facts" "$work/result" "$work/results"
if [ "$INSTALL_ONLY" = true ]; then
    output mode install
    exit
fi
case $GITHUB_EVENT_NAME in
workflow_run)
    output mode comment
    exit
    ;;
pull_request) output mode prove ;;
*) fail "alfred runs a pull request's code, so it runs only on pull_request, where a fork gets no secret. This is $GITHUB_EVENT_NAME." ;;
esac

# A private repository can be set to give its secrets to forks. A short value is a dummy for the tests.
if is_from_a_fork; then
    keys=$(jq -rn '[env | to_entries[]
        | select(.key | test("^(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|GOOGLE|OPENCODE|AZURE)_[A-Z_]*(KEY|TOKEN)$"))
        | select(.value | length >= 30) | .key] | join(", ")')
    [ -z "$keys" ] || fail "This pull request is from a fork, and the job has a model's key: $keys. Give forks no secrets."
fi

# Each job of a matrix has its own facts and result, since it runs the tests in another setting.
project=$(printf '%s' "$GITHUB_JOB $MATRIX_INDEX $DIRECTORY" | sha256 | cut -c 1-12)
output artifact "alfred-result-$project"
output facts-key "alfred-facts-$RUNNER_OS-$project-$(event .pull_request.number)-"
# The second holds the challenger's tests, so that a label accepts the very ones that were shown.
printf '%s\n' 'facts-paths<<END' "$work/facts" "${XDG_CACHE_HOME:-$HOME/.cache}/alfred-worktrees/*.records/challenges" END >>"$GITHUB_OUTPUT"
