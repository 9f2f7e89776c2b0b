# Copy to .github/workflows/alfred.yml, and github-comment.yml beside it.
# In both, name alfred's repository and the commit of a release in place of OWNER/alfred@0000….
name: alfred
on:
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled]
permissions: {}
concurrency:
  group: alfred-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  # Give this job no `if`: GitHub takes a job that was skipped for one that passed.
  prove:
    name: prove
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: read # who put the label on
      actions: read # which commit was the head then
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Install your project's own dependencies here.
      - uses: OWNER/alfred@0000000000000000000000000000000000000000
