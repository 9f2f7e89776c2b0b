# Copy to .github/workflows/alfred.yml, and set the variable ALFRED_GIT_URL to alfred's repository.
name: alfred
on: pull_request
permissions:
  contents: read
jobs:
  prove:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # alfred needs the merge base
      - run: cargo install --locked --git "$URL" alfred-cli
        env:
          URL: ${{ vars.ALFRED_GIT_URL }}
      # Install your project's own dependencies here.
      - run: alfred prove --base "origin/$GITHUB_BASE_REF" --sarif "$RUNNER_TEMP/alfred.sarif"
      # Only for a project that keeps plans.
      - run: alfred validate --check --changed --no-reviewer --base "origin/$GITHUB_BASE_REF"
