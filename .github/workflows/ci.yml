name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # The oldest Node that the packages support. .ci/run fetches Deno itself.
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - run: .ci/run
