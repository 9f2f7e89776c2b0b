#!/usr/bin/env bash
# Finds out whether someone with write access has put the label on, and whether this commit was the head then.
# shellcheck source=action/common.sh
. "$GITHUB_ACTION_PATH/action/common.sh"

export LABEL
api=repos/$GITHUB_REPOSITORY
[ -n "$(event '.pull_request.labels[] | select(.name == env.LABEL) | .id')" ] || exit 0

not_accepted() {
    output why-not "$1"
    exit
}
unknown="alfred could not find out who put it on, and when."

if [ "$(event .action)" = labeled ] && [ "$(event .label.name)" = "$LABEL" ]; then
    person=$(event .sender.login)
else
    # Another event, such as an edit of the title. Each push starts a run, so the runs say what the head was.
    last=$(gh api --paginate "$api/issues/$(event .pull_request.number)/events" \
        --jq '.[] | select(.event == "labeled" and .label.name == env.LABEL) | "\(.actor.login) \(.created_at)"' |
        tail -n 1) && [ -n "$last" ] || not_accepted "$unknown"
    person=${last% *}
    head_then=$(gh api --method GET "$api/actions/runs" -f event=pull_request -f per_page=100 \
        -f branch="$(event .pull_request.head.ref)" -f created="<${last#* }" |
        jq -r --arg repository "$(event .pull_request.head.repo.id)" --arg time "${last#* }" \
            '[.workflow_runs[] | select((.head_repository.id | tostring) == $repository and .created_at < $time)]
            | max_by(.created_at) | .head_sha') || not_accepted "$unknown"
    [ "$head_then" = "$(event .pull_request.head.sha)" ] || not_accepted "It was put on for an earlier commit."
fi

# Triage may label, and counts as "read". Maintain counts as "write".
permission=$(gh api "$api/collaborators/$(jq -rn --arg name "$person" '$name | @uri')/permission" --jq .permission) ||
    not_accepted "$unknown"
case $permission in
admin | write) output accepted-by "$person" ;;
*) not_accepted "Whoever put it on has no write access." ;;
esac
