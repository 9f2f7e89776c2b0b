# Add to .gitlab-ci.yml, and fill in the variables.
alfred:
  image: rust:1.95 # or any with bash, git, curl and what your tests need, once you name a release
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0 # alfred needs the merge base
    # The address of a release's archive, and its checksum.
    ALFRED_ARCHIVE: ""
    ALFRED_SHA256: ""
    # Or else alfred's repository and a commit of it, which is built once.
    ALFRED_GIT_URL: ""
    ALFRED_COMMIT: ""
  cache:
    # Only a build is taken from here, and any merge request's job can replace it. So prefer a release.
    - key: alfred-binary-$ALFRED_COMMIT
      paths: [.alfred/bin]
      when: always
    - key: alfred-facts-$CI_MERGE_REQUEST_IID
      paths: [.alfred/facts]
      when: always
  before_script:
    - |
      mkdir -p .git/info .alfred/bin .alfred/facts
      printf '%s\n' /.alfred/ /alfred.xml '/alfred*.md' >>.git/info/exclude
      export PATH="$PWD/.alfred/bin:$PATH"
      if [ -n "$ALFRED_ARCHIVE" ]; then
        curl -fsSL -o .alfred/archive.tar.gz "$ALFRED_ARCHIVE"
        echo "$ALFRED_SHA256  .alfred/archive.tar.gz" | sha256sum --check
        tar -xzf .alfred/archive.tar.gz -C .alfred/bin --strip-components 1 --wildcards '*/alfred'
      elif [ ! -x .alfred/bin/alfred ]; then
        # Elsewhere, so that the project's own toolchain and settings for cargo do not count.
        (cd / && cargo install --locked --git "$ALFRED_GIT_URL" --rev "$ALFRED_COMMIT" --root "$OLDPWD/.alfred" alfred-cli)
      fi
    - |
      printf '%s\n\n%s\n' "$CI_MERGE_REQUEST_TITLE" "$CI_MERGE_REQUEST_DESCRIPTION" >.alfred/intent.md
      facts=$(git rev-parse 'HEAD^{tree}').jsonl
      find .alfred/facts -type f ! -name "$facts" -delete
      proof=(--intent .alfred/intent.md --no-tester --facts ".alfred/facts/$facts")
      # The label names its commit. Only someone with write access can start a pipeline in the target's project.
      head=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
      label=alfred:accept:${head:0:12}
      accept=()
      if [[ ,$CI_MERGE_REQUEST_LABELS, == *,$label,* && $CI_PROJECT_ID == "$CI_MERGE_REQUEST_PROJECT_ID" ]]; then
        accept=(--accept "--by=$GITLAB_USER_LOGIN")
      fi
      conclude() {
        [ "$1" = 0 ] || [ "$1" = 4 ] || rm -f ".alfred/facts/$facts"
        [ "$1" != 4 ] || echo "If this is meant, add the label \`$label\` and run a new pipeline." | tee -a alfred.md
      }
      trap 'conclude $?' EXIT
    # Install your project's own dependencies here.
  script:
    # In a merged results pipeline, the diff's base would take the target's newer commits for part of the change.
    - alfred prove --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" --junit alfred.xml --comment alfred.md "${proof[@]}" "${accept[@]}"
    # The plans that the branch touches, if any.
    - alfred validate --check --changed --no-reviewer --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" --comment alfred-plans.md "${accept[@]}" || { code=$?; mv alfred-plans.md alfred.md; exit $code; }
  artifacts:
    when: always
    expose_as: alfred
    paths: [alfred.md]
    reports:
      junit: alfred.xml

# A job's own token cannot comment. Store one with the scope `api` as the masked variable ALFRED_COMMENT_TOKEN, for the
# environment alfred-comment alone, so that the job above does not get it. Do not run a fork's pipeline in your project
# before you have read its .gitlab-ci.yml, which could ask for that environment.
alfred-comment:
  image: alpine:3
  needs: [alfred]
  resource_group: alfred-comment-$CI_MERGE_REQUEST_IID
  environment: { name: alfred-comment, action: access }
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
      when: always
  allow_failure: true
  variables:
    GIT_STRATEGY: empty
  before_script:
    - apk add --no-cache curl jq
  script:
    - |
      api() { curl -fsS --header "PRIVATE-TOKEN: $ALFRED_COMMENT_TOKEN" --header 'Content-Type: application/json' "$@"; }
      notes=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      export MARK='<!-- alfred: this comment is rewritten after each run -->'
      [ -f alfred.md ] && [ ! -L alfred.md ] || { rm -f alfred.md; echo '**alfred gave no result for this commit.**' >alfred.md; }
      # A line that starts with a slash would be a command to GitLab.
      { echo "$MARK"; sed 's|^/| /|' alfred.md; echo; echo "<sub>[Log]($CI_PIPELINE_URL).</sub>"; } | jq -Rs '{body: .}' >body.json
      me=$(api "$CI_API_V4_URL/user" | jq .id)
      note=$(api "$notes?sort=asc&per_page=100" | jq --argjson me "$me" 'map(select(.author.id == $me and (.body | startswith(env.MARK))))[0].id // empty')
      if [ -n "$note" ]; then api --request PUT --data @body.json "$notes/$note"; else api --data @body.json "$notes"; fi >/dev/null
