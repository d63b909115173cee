#!/usr/bin/env bash
# Runs the OLM suite against the cluster of the current kube context. make test-olm sets the variables.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"
[[ $IMAGE_TAG_BASE != example.com/* ]] ||
  die "set IMAGE_TAG_BASE to a repository that you can push to and the cluster can pull from: see docs/releasing.md"

# release SOURCE IMAGE VERSION PREVIOUS_VERSION MEMCACHED_IMAGE pushes a bundle, and a catalog of all so far.
bundles=
release() {
  local source=$1 image=$2
  shift 2
  say "Publishing a bundle and a catalog for $1"
  bundles+=" $IMAGE_TAG_BASE-bundle:test-$1"
  make -C "$source" bundle bundle-build bundle-push catalog-build catalog-push MEMCACHED_IMG="$3" VERSION="$1" PREVIOUS_VERSION="$2" IMG="$image" \
    BUNDLE_ROOT=dist/test-olm BUNDLE_IMG="${bundles##* }" BUNDLE_IMGS="$bundles" CATALOG_IMG="$IMAGE_TAG_BASE-catalog:test-$1"
}

# The last release is built from the history, with its own Makefile.
commit=$(tail -n 1 hack/releases.txt) previous=$(mktemp -d) previous_image=$IMAGE_TAG_BASE:test-$PREVIOUS_VERSION
trap 'rm -rf "$previous"' EXIT
git cat-file -e "$commit" || die "release $commit is not in this clone: run git fetch --unshallow"
git archive "$commit" | tar -x -C "$previous" -f -
mkdir "$previous/bin"
cp -R bin/tools "$previous/bin"
make -C "$previous" docker-build docker-push VERSION="$PREVIOUS_VERSION" IMG="$previous_image"

export NEXT_VERSION=${VERSION%.*}.$((${VERSION##*.} + 1))
export NEXT_MEMCACHED_IMG=${NEXT_MEMCACHED_IMG:-memcached:1.6.45}
release "$previous" "$previous_image" "$PREVIOUS_VERSION" "" "${MEMCACHED_IMG-}"
release . "$IMG" "$VERSION" "$PREVIOUS_VERSION" "${MEMCACHED_IMG-}"
release . "$IMG" "$NEXT_VERSION" "$VERSION" "$NEXT_MEMCACHED_IMG"

go test -count 1 -tags e2e -timeout 40m ./test/olm -v -ginkgo.v -ginkgo.no-color ${FOCUS:+-ginkgo.focus "$FOCUS"}
