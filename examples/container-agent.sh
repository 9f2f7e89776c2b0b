#!/bin/sh
# An agent command that gives the worker nothing but its own worktree. In alfred.toml:
#
#   [agent]
#   command = "sh container-agent.sh my-image claude -p --permission-mode acceptEdits --allowedTools Bash"
#
# The repository's .git stays outside, so git does not work in there; alfred makes the commit.
set -eu

name="alfred-$$"
# Stopping the docker client does not stop its container.
trap 'docker kill "$name" >/dev/null 2>&1' TERM INT
# A command in the background would get no stdin, and the prompt comes that way.
exec 3<&0
docker run --rm -i --init --name "$name" --user "$(id -u):$(id -g)" \
    --volume "$PWD:/workspace" --workdir /workspace --env HOME=/tmp --env ANTHROPIC_API_KEY \
    --env ALFRED_AGENT --env ALFRED_ROLE --env ALFRED_PLAN --env ALFRED_STEP --env ALFRED_ATTEMPT \
    "$@" <&3 &
wait $!
