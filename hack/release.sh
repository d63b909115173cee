#!/usr/bin/env bash
# Pushes a release's images, and writes its files to DIST/release. make release sets the variables, and
# hands its own on to the targets below.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"
[[ $VERSION =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9a-z.-]+)?$ ]] || die "VERSION is '$VERSION': write it as 1.2.3 or 1.2.3-rc.1, with no v"
[[ $IMAGE_TAG_BASE != example.com/* ]] || die "set IMAGE_TAG_BASE to a repository that you can push to: see docs/releasing.md"
[[ $IMG == "$IMAGE_TAG_BASE:v$VERSION" ]] || die "IMG is '$IMG', but a release's image is $IMAGE_TAG_BASE:v$VERSION: unset IMG"

# The files come first, so that nothing is pushed if one of them fails.
files=$DIST/release
rm -rf "$files"
make build-installer chart alerts plugin-archives DIST="$files" OVERLAY=default
checksums=$(cd "$files" && shasum -a 256 -- *)
echo "$checksums" >"$files/checksums.txt"

make docker-buildx
make bundle bundle-validate bundle-build bundle-push BUNDLE_ROOT="$DIST" USE_IMAGE_DIGESTS=true
make catalog-buildx
say "The images are pushed, and the files to publish are in $files"
