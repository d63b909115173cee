name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
permissions:
  contents: read
jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
      packages: write
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false
    - uses: mamba-org/setup-micromamba@v2
      with:
        micromamba-binary-path: /usr/local/bin/micromamba
        init-shell: none
    - uses: docker/setup-buildx-action@v3
    - uses: docker/login-action@v3
      with:
        registry: ghcr.io
        username: ${{ github.actor }}
        password: ${{ github.token }}
    - name: Check that the tag is the Makefile's version
      run: version=${GITHUB_REF_NAME#v} && grep -qxF "VERSION ?= ${version%%-*}" Makefile
    - name: Push the images, and build the files
      # An image's name must be in lower case.
      run: make release VERSION="${GITHUB_REF_NAME#v}" IMAGE_TAG_BASE="ghcr.io/${GITHUB_REPOSITORY,,}" REPOSITORY_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
    - name: Publish the files
      env:
        GH_TOKEN: ${{ github.token }}
      run: gh release create "$GITHUB_REF_NAME" dist/release/* --verify-tag --generate-notes --prerelease=${{ contains(github.ref_name, '-') }}
