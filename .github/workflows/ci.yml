name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # Debian, whose TeX Live and browsers .ci/run installs.
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2 # .ci/run takes geckodriver from conda-forge.
      - run: .ci/run
