#!/usr/bin/env bash
# Builds an image for each of PLATFORMS with CONTAINER_TOOL, and pushes them under one name.
#
#   buildx.sh IMAGE BUILD_ARGUMENT...
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
image=$1
shift

if [[ ${CONTAINER_TOOL##*/} == docker ]]; then
  # With Docker's classic image store, its default builder builds for one platform only. On the host's network,
  # this one reaches the same registries as Docker does.
  if [[ -z ${BUILDX_BUILDER-} ]]; then
    export BUILDX_BUILDER=memcached-operator
    "$CONTAINER_TOOL" buildx inspect "$BUILDX_BUILDER" &>/dev/null ||
      "$CONTAINER_TOOL" buildx create --name "$BUILDX_BUILDER" --driver docker-container --driver-opt network=host >/dev/null
  fi
  "$CONTAINER_TOOL" buildx build --platform "$PLATFORMS" --push --tag "$image" "$@"
else
  # A list of its own, since building into one that exists would add to it.
  list=localhost/memcached-operator-list:$$
  "$CONTAINER_TOOL" manifest create "$list" >/dev/null
  trap '"$CONTAINER_TOOL" manifest rm "$list" >/dev/null' EXIT
  "$CONTAINER_TOOL" build --platform "$PLATFORMS" --manifest "$list" "$@"
  "$CONTAINER_TOOL" manifest push --all "$list" "docker://$image"
fi
