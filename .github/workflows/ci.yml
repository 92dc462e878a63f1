name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          # A test runs the last release, which it takes from the history.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: "20.19"
      - run: bash .ci/run
