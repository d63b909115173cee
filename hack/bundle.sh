#!/usr/bin/env bash
# Generates bundle/ and bundle.Dockerfile in BUNDLE_ROOT. make bundle sets the variables.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
sdk=$(tool operator-sdk)

# The SDK writes beside the PROJECT file, and keeps files that are no longer generated.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$ROOT/PROJECT" "$work"
"$ROOT/hack/render.sh" manifests "$IMG" | (cd "$work" && "$sdk" generate bundle --quiet --version "$VERSION" \
  --channels stable --default-channel stable --use-image-digests="$USE_IMAGE_DIGESTS")
(cd "$ROOT" && go run ./hack/finishcsv -manifests "$work/bundle/manifests" -previous "$PREVIOUS_VERSION")

mkdir -p "$BUNDLE_ROOT"
rm -rf "$BUNDLE_ROOT/bundle"
mv "$work/bundle" "$work/bundle.Dockerfile" "$BUNDLE_ROOT"
