#!/usr/bin/env bash
# Writes a file-based catalog of bundle images, which must be pushed already, and its Dockerfile.
#
#   catalog.sh DIR BASE_IMAGE BUNDLE_IMAGE...
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
dir=$1 base=$2 package=memcached-operator
shift 2
tool operator-sdk >/dev/null
opm=$ROOT/bin/tools/opm

rm -rf "$dir/catalog" "$dir/catalog.Dockerfile"
mkdir -p "$dir/catalog/$package"
cd "$dir/catalog/$package"
"$opm" init $package --default-channel stable --icon "$ROOT/docs/icon.svg" --output yaml >package.yaml
# shellcheck disable=SC2086 # OPM_FLAGS is a list
"$opm" render ${OPM_FLAGS-} --output yaml "$@" >bundles.yaml

# Each version replaces the one before it, and may be reached from any earlier one.
{
  printf 'schema: olm.channel\npackage: %s\nname: stable\nentries:\n' $package
  previous=
  # A prerelease comes before its release, as ~ does for sort.
  sed -n "s/^name: $package\.v//p" bundles.yaml | sed 's/-/~/' | sort -V | sed 's/~/-/' | while read -r version; do
    printf -- '- name: %s.v%s\n  skipRange: ">=0.0.0 <%s"\n' $package "$version" "$version"
    [[ -z $previous ]] || printf '  replaces: %s.v%s\n' $package "$previous"
    previous=$version
  done
} >channel.yaml

cd ../..
"$opm" validate catalog
"$opm" generate dockerfile catalog --base-image "$base" --builder-image "$base"
# The stage that runs opm stays on this machine's architecture, so no other needs an emulator.
dockerfile=$(sed "/^FROM .* [Aa][Ss] builder$/s|^FROM|FROM --platform=linux/$(go env GOHOSTARCH)|" catalog.Dockerfile)
echo "$dockerfile" >catalog.Dockerfile
