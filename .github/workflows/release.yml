# Needs the secret MINISIGN_SECRET_KEY and the variable MINISIGN_PUBLIC_KEY; see CONTRIBUTING.md.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo xtask dist
      - name: Install the archive under the tag's version, and play the demo
        run: |
          sh install.sh "$GITHUB_REF_NAME" --from target/release-files --prefix target/installed
          target/installed/bin/twiceshy demo
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the npm package and the wheel, and play the demo
        run: |
          npm install --offline --prefix target/from-npm ./target/release-files/*.tgz
          target/from-npm/node_modules/.bin/twiceshy demo
          python -m pip install --no-index --target target/from-wheel target/release-files/*.whl
          target/from-wheel/bin/twiceshy demo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/release-files/twiceshy-*
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: files
          merge-multiple: true
      - run: sudo apt-get update && sudo apt-get install --yes minisign
      - name: Sign and publish
        working-directory: files
        env:
          GH_TOKEN: ${{ github.token }}
          PUBLIC_KEY: ${{ vars.MINISIGN_PUBLIC_KEY }}
          SECRET_KEY: ${{ secrets.MINISIGN_SECRET_KEY }}
        run: |
          sed -e "s|^releases=''|releases='$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download'|" \
            -e "s|^public_key=''|public_key='$PUBLIC_KEY'|" ../install.sh > install.sh
          sha256sum -- twiceshy-* install.sh > SHA256SUMS
          printf '%s\n' "$SECRET_KEY" > "$RUNNER_TEMP/key"
          minisign -S -s "$RUNNER_TEMP/key" -m SHA256SUMS
          minisign -V -P "$PUBLIC_KEY" -m SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --generate-notes -- *
