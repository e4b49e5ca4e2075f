name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: pyproject.toml
      - name: Tests, linters and the wheel
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Install
        if: runner.os != 'Linux'
        run: python -m pip install -e ".[dev]"
      - name: Tests
        if: runner.os != 'Linux'
        run: python -m pytest
