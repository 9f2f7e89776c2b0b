name: alfred
description: >-
  On pull_request, judges the change by experiment. On workflow_run, keeps the pull request's one comment up to date.

inputs:
  working-directory:
    description: The project's directory, where that is not the repository's root.
    default: .
  verify:
    description: The command that runs the tests. By default that of alfred.toml, or the one that alfred finds.
    default: ""
  challenge:
    description: A preset or a command that writes tests for what the change broke. It is never asked about a fork.
    default: ""
  tester:
    description: Also ask the [tester] of alfred.toml, which the job has installed. It is never asked about a fork.
    default: "false"
  accept-label:
    description: The label by which someone with write access accepts what waits for a person, for one commit.
    default: "alfred:accept"
  checksum:
    description: The SHA-256 of the release's archive for this runner. By default the one that the release lists.
    default: ""
  install-only:
    description: Only put alfred on PATH. On the default branch this fills the cache for all pull requests.
    default: "false"
  token:
    description: Reads on pull_request, and writes the comment on workflow_run. No step that runs the project's code gets it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 passed, 1 refuted or unproved, 2 inconclusive, 4 waiting for a person.
    value: ${{ steps.prove.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Decide what to do
      id: start
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/start.sh"'
      env:
        INSTALL_ONLY: ${{ inputs.install-only }}
        DIRECTORY: ${{ inputs.working-directory }}
        MATRIX_INDEX: ${{ strategy.job-index }}

    - name: Take a released alfred
      id: release
      if: steps.start.outputs.mode != 'comment'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/release.sh"'
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        CHECKSUM: ${{ inputs.checksum }}
        GH_TOKEN: ${{ inputs.token }}
    - name: Restore a built alfred
      id: built
      if: steps.release.outputs.build-key != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/alfred/bin
        key: ${{ steps.release.outputs.build-key }}
    - name: Build alfred
      if: steps.release.outputs.build-key != '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/build.sh"'
    - name: Keep the build
      if: steps.release.outputs.build-key != '' && steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/alfred/bin
        key: ${{ steps.release.outputs.build-key }}

    - name: Fetch history as far as the merge base
      id: history
      if: steps.start.outputs.mode == 'prove'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/action/history.sh"'
      env:
        GH_TOKEN: ${{ inputs.token }}
    - name: See whether this commit is accepted
      id: label
      if: steps.start.outputs.mode == 'prove'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/label.sh"'
      env:
        LABEL: ${{ inputs.accept-label }}
        GH_TOKEN: ${{ inputs.token }}
    - name: Restore earlier facts
      if: steps.start.outputs.mode == 'prove'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.start.outputs.facts-paths }}
        key: ${{ steps.start.outputs.facts-key }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.start.outputs.facts-key }}
    - name: Prove
      id: prove
      if: steps.start.outputs.mode == 'prove'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/action/prove.sh"'
      env:
        ALFRED_ACTION_BASE: ${{ steps.history.outputs.base }}
        ALFRED_ACTION_VERIFY: ${{ inputs.verify }}
        ALFRED_ACTION_CHALLENGE: ${{ inputs.challenge }}
        ALFRED_ACTION_TESTER: ${{ inputs.tester }}
        ALFRED_ACTION_LABEL: ${{ inputs.accept-label }}
        ALFRED_ACTION_ACCEPTED_BY: ${{ steps.label.outputs.accepted-by }}
        ALFRED_ACTION_NOT_ACCEPTED: ${{ steps.label.outputs.why-not }}
    - name: Keep the facts
      if: steps.start.outputs.mode == 'prove'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.start.outputs.facts-paths }}
        key: ${{ steps.start.outputs.facts-key }}${{ github.run_id }}-${{ github.run_attempt }}
    - name: Hand the result over
      if: steps.start.outputs.mode == 'prove'
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.start.outputs.artifact }}
        path: ${{ runner.temp }}/alfred/result
        overwrite: true
    - name: End with the verdict
      if: steps.start.outputs.mode == 'prove'
      shell: bash
      run: exit "$EXIT_CODE"
      env:
        EXIT_CODE: ${{ steps.prove.outputs.exit-code }}

    - name: Take the result
      if: steps.start.outputs.mode == 'comment'
      # Without one, the comment says so.
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: alfred-result-*
        path: ${{ runner.temp }}/alfred/results
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ inputs.token }}
    - name: Comment
      if: steps.start.outputs.mode == 'comment'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/comment.sh"'
      env:
        GH_TOKEN: ${{ inputs.token }}
