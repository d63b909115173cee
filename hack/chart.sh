#!/usr/bin/env bash
# Packages config/chart to install an operator image. MEMCACHED_IMG, where it is set, replaces the default
# memcached image.
#
#   chart.sh DIR VERSION IMAGE
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
dir=$1 version=$2 image=$3
[[ $image =~ ^[A-Za-z0-9._:/-]+:[A-Za-z0-9._-]+$ ]] || die "IMG is '$image': write it as repository:tag"
[[ ${MEMCACHED_IMG-} =~ ^[A-Za-z0-9._:/@-]*$ ]] || die "MEMCACHED_IMG is '$MEMCACHED_IMG': write it as repository:tag"
use_helm

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$ROOT/config/chart" "$work"
cp "$ROOT/LICENSE" "$work/chart"
edits="s|^  repository: .*|  repository: ${image%:*}|"
[[ -z ${MEMCACHED_IMG-} ]] || edits+="; s|^memcachedImage: .*|memcachedImage: $MEMCACHED_IMG|"
sed "$edits" "$ROOT/config/chart/values.yaml" >"$work/chart/values.yaml"
[[ -z ${REPOSITORY_URL-} ]] || sed "s|^home: .*|home: $REPOSITORY_URL|" "$ROOT/config/chart/Chart.yaml" >"$work/chart/Chart.yaml"
helm lint --quiet --strict "$work/chart"
helm package "$work/chart" --version "$version" --app-version "${image##*:}" --destination "$dir"
