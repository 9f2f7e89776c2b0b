# shellcheck shell=bash
# A stand-in for gh. The state of its one pull request is in ~/pr.
echo "$*" >>~/gh-calls
url=https://example.invalid/pull/1
case "$1 $2" in
"pr view")
    [ -s ~/pr ] || { echo "no pull requests found for branch \"$3\"" >&2 && exit 1; }
    body=$(sed 's/[\\"]/\\&/g; s/\t/\\t/g; s/$/\\n/' ~/pr-body 2>/dev/null | tr -d '\n')
    echo "{\"url\": \"$url\", \"state\": \"$(cat ~/pr)\", \"body\": \"$body\"}"
    ;;
"pr create")
    cat >~/pr-body
    [ ! -e ~/before-create ] || bash ~/before-create
    echo OPEN >~/pr
    echo "$url"
    ;;
"pr edit") cat >~/pr-body ;;
"pr close") echo CLOSED >~/pr ;;
*) exit 1 ;;
esac
