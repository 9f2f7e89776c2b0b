#!/usr/bin/env bash
# Judges the pull request, and leaves the result for the comment. This step runs the project's code, and has no token.
# shellcheck source=action/common.sh
. "$GITHUB_ACTION_PATH/action/common.sh"

result=$work/result
event .pull_request.number >"$result/number"
git rev-parse HEAD >"$result/commit"
event '.pull_request | "\(.title)\n\n\(.body // "")"' >"$work/intent.md"

# Whoever runs a job again doubts what it saw.
facts=$(git rev-parse 'HEAD^{tree}').jsonl
[ "$GITHUB_RUN_ATTEMPT" = 1 ] || rm -f "$work/facts/$facts"
find "$work/facts" -type f ! -name "$facts" -delete

both=(--base "$ALFRED_ACTION_BASE")
[ -z "$ALFRED_ACTION_ACCEPTED_BY" ] || both+=(--accept "--by=$ALFRED_ACTION_ACCEPTED_BY")
proof=(--intent "$work/intent.md" --facts "$work/facts/$facts" --sarif "$result/alfred.sarif" --junit "$result/alfred.xml")
[ -z "$ALFRED_ACTION_VERIFY" ] || proof+=("--verify=$ALFRED_ACTION_VERIFY")
[ -z "$ALFRED_ACTION_CHALLENGE" ] || is_from_a_fork || proof+=("--challenge=$ALFRED_ACTION_CHALLENGE")
if [ "$ALFRED_ACTION_TESTER" != true ] || is_from_a_fork; then proof+=(--no-tester); fi

proved=0 validated=0
"$work/bin/alfred" prove "${both[@]}" "${proof[@]}" --comment "$result/comment.md" || proved=$?
# A failure may be the machine's, so the next run is not to go on from it.
[ "$proved" = 0 ] || [ "$proved" = 4 ] || rm -f "$work/facts/$facts"
[ -s "$result/comment.md" ] || printf '**alfred could not judge this change.** The log of the job says why.\n\n' >"$result/comment.md"

# The plans that the branch touches, if any, are held to their own conditions too.
: >"$work/plans.md"
: >"$work/summary.md"
GITHUB_STEP_SUMMARY=$work/summary.md "$work/bin/alfred" validate --check --changed --no-reviewer "${both[@]}" \
    --comment "$work/plans.md" || validated=$?
[ ! -s "$work/plans.md" ] || cat "$work/summary.md" >>"$GITHUB_STEP_SUMMARY"
if [ "$validated" != 0 ]; then
    [ -s "$work/plans.md" ] || printf '**alfred could not judge the plans.** The log of the job says why.\n\n' >"$work/plans.md"
    # What is wrong comes first.
    if [ "$proved" = 0 ]; then mv "$work/plans.md" "$result/comment.md"; else cat "$work/plans.md" >>"$result/comment.md"; fi
fi

code=$proved
if [ "$proved" = 0 ] || { [ "$proved" = 4 ] && [ "$validated" != 0 ]; }; then code=$validated; fi
if [ "$code" = 4 ] && [ -z "$ALFRED_ACTION_ACCEPTED_BY" ]; then
    advice="If this is meant, someone with write access adds the label \`$ALFRED_ACTION_LABEL\`. It holds for this commit only."
    if [ -n "$ALFRED_ACTION_NOT_ACCEPTED" ]; then
        advice+=" The one that is there does not count, so take it off first. $ALFRED_ACTION_NOT_ACCEPTED"
    fi
    printf '%s\n\n' "$advice" | tee -a "$result/comment.md" "$GITHUB_STEP_SUMMARY"
fi
output exit-code "$code"
