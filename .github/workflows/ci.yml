---
name: CI
"on": [push, pull_request]

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        target: [lint, sanity, test, test-downstream, test-parity-sample, test-versions]
    steps:
      - uses: actions/checkout@v4
      # The test cluster's kubelet needs root.
      - run: |
          sudo apt-get update
          sudo apt-get install --yes python3-venv
          sudo git config --system --add safe.directory '*'
          sudo --set-home CI=true make ${{ matrix.target }}
