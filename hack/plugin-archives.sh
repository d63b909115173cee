#!/usr/bin/env bash
# Writes an archive of the kubectl plugin for each platform, and the krew manifest that lists them.
#
#   plugin-archives.sh DIR VERSION REPOSITORY_URL OS/ARCH...
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
dir=$1 version=$2 repository=$3
shift 3
mkdir -p "$dir"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$ROOT/LICENSE" "$work"

cat >"$work/krew.yaml" <<END
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: memcached
spec:
  version: v$version
  homepage: $repository
  shortDescription: Inspect, flush and restart memcached caches
  description: |
    Shows each member of a cache that the memcached operator runs, empties a
    cache, and restarts one.
  platforms:
END
for platform; do
  os=${platform%/*} arch=${platform#*/}
  say "Building the plugin for $platform"
  program=kubectl-memcached$(GOOS=$os GOARCH=$arch go env GOEXE)
  archive=kubectl-memcached-$version-$os-$arch.tar.gz
  GOOS=$os GOARCH=$arch go -C "$ROOT" build -trimpath -ldflags "-s -w -X main.version=$version" -o "$work/$program" ./cmd/kubectl-memcached
  tar -c -z -f "$dir/$archive" -C "$work" "$program" LICENSE
  checksum=$(shasum -a 256 <"$dir/$archive")
  cat >>"$work/krew.yaml" <<END
  - selector:
      matchLabels: {os: $os, arch: $arch}
    uri: $repository/releases/download/v$version/$archive
    sha256: "${checksum%% *}"
    bin: $program
END
done
# krew wants the file named after the plugin.
mv "$work/krew.yaml" "$dir/memcached.yaml"
