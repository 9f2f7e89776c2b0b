# Copy to .github/workflows/alfred-comment.yml. It starts to work once it is on the default branch.
name: alfred comment
on: # zizmor: ignore[dangerous-triggers] it checks nothing out, and runs nothing of the pull request's
  workflow_run:
    workflows: [alfred]
    types: [completed]
  push:
    branches: [main]
permissions: {}
concurrency:
  group: alfred-comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}
jobs:
  comment:
    name: comment
    if: github.event_name == 'workflow_run'
    runs-on: ubuntu-latest
    permissions:
      actions: read # the result
      pull-requests: write # the comment
      security-events: write # the findings; without this line they stay out of code scanning
    steps:
      - uses: OWNER/alfred@0000000000000000000000000000000000000000
  # Where alfred has to be built, pull requests can only share a build that the default branch has cached.
  build:
    name: build
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/alfred@0000000000000000000000000000000000000000
        with:
          install-only: true
