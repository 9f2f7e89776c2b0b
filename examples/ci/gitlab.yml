# Add to .gitlab-ci.yml, and set the variable ALFRED_GIT_URL to alfred's repository.
alfred:
  image: rust:1.95
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0 # alfred needs the merge base
  script:
    - cargo install --locked --git "$ALFRED_GIT_URL" alfred-cli
    - alfred prove --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --junit alfred.xml
    # Only for a project that keeps plans.
    - alfred validate --check --changed --no-reviewer --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
  artifacts:
    when: always
    reports:
      junit: alfred.xml
