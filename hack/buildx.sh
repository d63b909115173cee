#!/usr/bin/env bash
# Builds an image for each of PLATFORMS with CONTAINER_TOOL, and pushes them under one name.
#
#   buildx.sh IMAGE BUILD_ARGUMENT...
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
image=$1
shift

if [[ ${CONTAINER_TOOL##*/} == docker ]]; then
  "$CONTAINER_TOOL" buildx build --platform "$PLATFORMS" --push --tag "$image" "$@"
else
  # A list of its own, since building into one that exists would add to it.
  list=localhost/memcached-operator-list:$$
  "$CONTAINER_TOOL" manifest create "$list" >/dev/null
  trap '"$CONTAINER_TOOL" manifest rm "$list" >/dev/null' EXIT
  "$CONTAINER_TOOL" build --platform "$PLATFORMS" --manifest "$list" "$@"
  "$CONTAINER_TOOL" manifest push --all "$list" "docker://$image"
fi
