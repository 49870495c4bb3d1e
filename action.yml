name: twiceshy check
description: Judges a pull request or a push by the repository's twiceshy rules, and marks the lines that break one.

inputs:
  version:
    description: The release of twiceshy to install. When left out, the twiceshy on PATH is used.
    default: ""
  from:
    description: An address or a folder with that release's files. When left out, they come from this action's repository.
    default: ""
  since:
    description: The branch, tag or full commit id to compare with. When left out, the event decides.
    default: ""
  directory:
    description: Where the repository is checked out.
    default: "."

runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/packaging/check-action.sh"
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_FROM: ${{ inputs.from }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_DIRECTORY: ${{ inputs.directory }}
        ACTION_REPOSITORY: ${{ github.action_repository || github.repository }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        BEFORE_PUSH: ${{ github.event.before }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
