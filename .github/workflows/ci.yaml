name: CI
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # Debian provides the memcached releases that the suites need, and the Docker-free cluster needs root.
    container:
      image: golang:1.26-bookworm
      options: --privileged --cgroupns host --shm-size 4g --volume /var/tmp
    env:
      GOFLAGS: -buildvcs=false
    steps:
    - uses: actions/checkout@v5
      with:
        # The upgrade test builds earlier releases.
        fetch-depth: 0
    - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
    - uses: mamba-org/setup-micromamba@v2
      with:
        micromamba-binary-path: /usr/local/bin/micromamba
        init-shell: none
    - run: .ci/run
    - run: make vulncheck
