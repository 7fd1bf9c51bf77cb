name: Attractor Bot
description: Turns labelled issues into proven pull requests, and reviews pull requests, with a coding agent.
branding:
  icon: git-pull-request
  color: purple

inputs:
  anthropic-api-key:
    description: The key for anthropic/ models. One key is enough.
    default: ""
  openai-api-key:
    description: The key for openai/ and openai-compatible/ models.
    default: ""
  gemini-api-key:
    description: The key for gemini/ models.
    default: ""
  model:
    description: >-
      The model, as PROVIDER/NAME: anthropic, openai, gemini, openai-compatible, bedrock, vertex or
      azure. By default the one in .github/attractor.yml, or else one that suits the key.
    default: ""
  github-token:
    description: >-
      For a review, a token that may read contents and write pull requests. For the issue lane, one
      that may write contents, issues and pull requests. For a drift review, contents and issues.
    default: ${{ github.token }}
  drift:
    description: >-
      Set to true to review the default branch's documents for drift, whatever the event. A schedule
      and a manual run do so anyway.
    default: "false"
  learn:
    description: Set to true to revise the playbook from what maintainers have said and done, whatever the event.
    default: "false"
  dry-run:
    description: Set to true to print what would be posted, and post nothing.
    default: "false"
  run-page:
    description: >-
      What the run's page holds, which is uploaded as an artifact: full, summary (no prompts,
      conversations or diffs) or none. auto is full in a private repository, and summary in a public one.
    default: auto

outputs:
  result:
    description: >-
      reviewed or incomplete for a review. proven, finished, waiting, stopped, ended or answered for
      the issue lane. clean, drifted or incomplete for a drift review. proposed or unchanged for learn.
      skipped or failed for any.
    value: ${{ steps.bot.outputs.result }}
  findings:
    description: How many findings stand, with those of earlier reviews. Empty if no review ran.
    value: ${{ steps.bot.outputs.findings }}
  cost-usd:
    description: What the job's runs cost. Empty if nothing ran, or if a model has no known price.
    value: ${{ steps.bot.outputs.cost-usd }}
  review-url:
    description: The review that this job posted, or a drift review's tracking issue.
    value: ${{ steps.bot.outputs.review-url }}
  pull-request-url:
    description: The pull request that the issue lane or learn opened or worked on. Empty if there is none.
    value: ${{ steps.bot.outputs.pull-request-url }}
  run-directory:
    description: The directory with the run's journal and transcripts.
    value: ${{ steps.bot.outputs.run-directory }}
  run-page:
    description: The file with the run's page. Empty if none was written.
    value: ${{ steps.page.outputs.file }}

runs:
  using: composite
  steps:
    - name: Install Attractor Bot
      shell: bash
      env:
        SDK: ${{ inputs.anthropic-api-key && 'anthropic' || inputs.gemini-api-key && 'google.genai' || 'openai' }}
        # An extra is installed only where there are credentials for its provider, or somewhere to send spans.
        EXTRAS: >-
          ${{ (inputs.gemini-api-key || env.GEMINI_API_KEY || env.GOOGLE_API_KEY) && 'gemini' || '' }}
          ${{ (env.AWS_BEARER_TOKEN_BEDROCK || env.AWS_ACCESS_KEY_ID) && 'bedrock' || '' }}
          ${{ env.ANTHROPIC_VERTEX_PROJECT_ID && 'vertex' || '' }}
          ${{ (env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) && 'otel' || '' }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/prepare-runner" &
        "$GITHUB_ACTION_PATH/scripts/install-action" "$RUNNER_TEMP/attractor-venv" "$SDK" "$EXTRAS"
        wait

    - name: Handle the event
      id: bot
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key || env.ANTHROPIC_API_KEY }}
        OPENAI_API_KEY: ${{ inputs.openai-api-key || env.OPENAI_API_KEY }}
        GEMINI_API_KEY: ${{ inputs.gemini-api-key || env.GEMINI_API_KEY }}
        ATTRACTOR_MODEL: ${{ inputs.model || env.ATTRACTOR_MODEL }}
        DRIFT: ${{ inputs.drift }}
        LEARN: ${{ inputs.learn }}
        DRY_RUN: ${{ inputs.dry-run }}
      # exec lets a cancellation's signal reach the bot. -I keeps the pull request's files off the import path.
      run: |
        flags=()
        for input in "dry-run=${DRY_RUN,,}" "drift=${DRIFT,,}" "learn=${LEARN,,}"; do
          case "${input#*=}" in
            true) flags+=("--${input%%=*}") ;;
            false | "") ;;
            *) echo "::error::The ${input%%=*} input must be true or false." && exit 2 ;;
          esac
        done
        exec "$RUNNER_TEMP/attractor-venv/bin/python" -I -m attractor action "${flags[@]}"

    # These come after all is posted, and can't fail the job.
    - name: Write the run's page
      id: page
      if: ${{ !cancelled() && steps.bot.outputs.run-directory != '' && inputs.run-page != 'none' }}
      continue-on-error: true
      shell: bash
      env:
        RUN_DIRECTORY: ${{ steps.bot.outputs.run-directory }}
        CONTENT: ${{ inputs.run-page }}
        PRIVATE: ${{ github.event.repository.private }}
      # Anyone who is signed in to GitHub can download a public repository's artifacts.
      run: |
        case "${CONTENT,,}/$PRIVATE" in
          full/* | auto/true) flags=() ;;
          summary/* | auto/* | /*) flags=(--no-logs) ;;
          none/*) exit ;;
          *) echo "::error::The run-page input must be auto, full, summary or none." && exit 2 ;;
        esac
        file="$RUNNER_TEMP/attractor-run-${RUN_DIRECTORY##*/}.html"
        "$RUNNER_TEMP/attractor-venv/bin/python" -I -m attractor trace --html "${flags[@]}" -o "$file" "$RUN_DIRECTORY"
        echo "file=$file" >> "$GITHUB_OUTPUT"
        install -D -m 644 "$GITHUB_ACTION_PATH/scripts/upload-page.yml" "$GITHUB_WORKSPACE/.git/attractor-upload/action.yml"

    # Named here, upload-artifact would be fetched before every job, and end the job wherever it can't be had.
    # A local action is loaded only when its step runs. No pull request can put files in .git.
    - name: Upload the run's page
      if: ${{ !cancelled() && steps.page.outputs.file != '' }}
      continue-on-error: true
      uses: ./.git/attractor-upload # zizmor: ignore[self-repository]
      with:
        path: ${{ steps.page.outputs.file }}
