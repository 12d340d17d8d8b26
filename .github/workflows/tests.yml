name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # These machines have a network, so the tests that start Ray skip themselves.
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python scripts/project.py setup --cpu
      - run: python scripts/project.py test -q -n 2 --dist loadfile

  checks-and-ray:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python scripts/project.py setup --cpu
      - run: scripts/check
      - name: The tests that start Ray, with loopback as the only network
        run: sudo unshare --net sh -c 'ip link set lo up && .venv/bin/python -m pytest -q -m ray'
