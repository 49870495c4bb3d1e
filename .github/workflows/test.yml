name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - if: runner.os != 'Windows'
        run: cargo test --workspace --locked --no-fail-fast
      - name: Run the tests that have passed under Wine
        if: runner.os == 'Windows'
        run: |
          mapfile -t skipped < <(sed -n 's/^[a-z]/--skip=&/p' xtask/src/systems/skipped_on_windows.txt)
          cargo test --workspace --exclude=xtask --tests --locked --no-fail-fast -- "${skipped[@]}"
      - name: Put the binary that the tests built on PATH
        run: echo "$GITHUB_WORKSPACE/target/debug" >> "$GITHUB_PATH"
      - name: Run this repository's own action
        uses: ./
