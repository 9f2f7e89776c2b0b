#!/usr/bin/env bash
# Keeps the pull request's one comment up to date, and uploads the findings to code scanning.
# This step has a token that can write. The result may come from a fork, so it is only ever data.
# shellcheck source=action/common.sh
. "$GITHUB_ACTION_PATH/action/common.sh"

api=repos/$GITHUB_REPOSITORY
export MARK='<!-- alfred: this comment is rewritten after each run -->'
[ "$(event .workflow_run.event)" = pull_request ] || exit 0
case $(event .workflow_run.conclusion) in cancelled | skipped | action_required) exit ;; esac

# Ordinary files only, so that no link leads to a file of this machine.
results() { find "$work/results" -type f -name "$1" | LC_ALL=C sort; }
first() { results "$1" | sed -n 1p | while IFS= read -r file; do head -c 64 "$file"; done | tr -cd '0-9a-f'; }

# The event names no pull request for a fork, and the result could name any. So the head says which it is.
head=$(event .workflow_run.head_sha)
from=$(event .workflow_run.head_repository.id)
number=$(gh api --method GET --paginate "$api/pulls" -f state=open \
    -f head="$(event '.workflow_run | "\(.head_repository.owner.login):\(.head_branch)"')" |
    jq -rs --arg head "$head" --arg from "$from" --arg named "$(first number)" \
        '[.[][] | select(.head.sha == $head and (.head.repo.id | tostring) == $from) | .number | tostring]
        | map(select(. == $named))[0] // .[0] // empty')
if [ -z "$number" ]; then
    echo "No open pull request has $head as its head any more."
    exit
fi

results comment.md | while IFS= read -r file; do head -c 60000 "$file"; done >"$work/said.md"
[ -s "$work/said.md" ] || echo '**alfred gave no result for this commit.** The log of the job says why.' >"$work/said.md"
source="For $head. [Log]($(event .workflow_run.html_url))."
if [ "$from" = "$(event .repository.id)" ]; then
    # shellcheck disable=SC2016 # $source is jq's
    layout='"\(.)\n\n<sub>\($source)</sub>"'
else
    # What a fork has written could hide whatever follows it, and must notify nobody.
    # shellcheck disable=SC2016
    layout='"<sub>\($source) A fork can edit the workflow that wrote the following.</sub>\n\n\(gsub("@"; "@\u200b")[:60000])"'
fi
jq -Rs --arg source "$source" '.[:60000] | sub("\\s+$"; "") | {body: (env.MARK + "\n" + '"$layout"')}' "$work/said.md" >"$work/body.json"

# A job's own token is no user's, and its comments are a bot's.
ME=$(gh api user --jq .login 2>/dev/null) || ME=''
export ME
comment=$(gh api --paginate "$api/issues/$number/comments" \
    --jq '.[] | select((.body | startswith(env.MARK)) and (.user.login == env.ME or (env.ME == "" and .user.type == "Bot"))) | .id' |
    sed -n 1p)
if [ -n "$comment" ]; then
    gh api --silent --method PATCH "$api/issues/comments/$comment" --input "$work/body.json"
else
    gh api --silent --method POST "$api/issues/$number/comments" --input "$work/body.json"
fi

# As one run under alfred's name, so that it cannot stand in for another scanner's.
upload_findings() {
    local commit ref=merge
    commit=$(first commit)
    [ "$commit" != "$head" ] || ref="head"
    results alfred.sarif | while IFS= read -r file; do cat "$file"; done |
        jq -s '{version: "2.1.0", runs: [{tool: {driver: {name: "alfred", rules: ([.[].runs[0].tool.driver.rules[]?] | unique_by(.id))}},
            results: [.[].runs[0].results[]?]}]}' | gzip | base64 | tr -d '\n' |
        jq -Rs --arg commit "$commit" --arg ref "refs/pull/$number/$ref" '{commit_sha: $commit, ref: $ref, sarif: .}' >"$work/sarif.json" &&
        gh api --silent --method POST "$api/code-scanning/sarifs" --input "$work/sarif.json"
}
if [ -n "$(results alfred.sarif)" ] && ! upload_findings; then
    echo "::notice title=alfred::The findings were not uploaded. That takes code scanning, and security-events: write."
fi
