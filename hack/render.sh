#!/usr/bin/env bash
# Prints the manifests of config/OVERLAY for an operator image, and changes no file.
# MEMCACHED_IMG, where it is set, replaces the default memcached image.
#
#   render.sh OVERLAY IMAGE [--operator-only]
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
overlay=$1 image=$2
for name in "$image" ${MEMCACHED_IMG:+"$MEMCACHED_IMG"}; do
  [[ $name =~ ^[A-Za-z0-9._:/@-]+$ ]] || die "'$name' is no image: write it as repository:tag"
done
[[ -f $ROOT/config/$overlay/kustomization.yaml ]] || die "config/$overlay is no overlay: use default or namespaced"

# Built here, since bash 3.2 keeps the backslashes of quotes that an expansion in a here-document escapes.
memcached_variable=
[[ -z ${MEMCACHED_IMG-} ]] || memcached_variable="- {name: RELATED_IMAGE_MEMCACHED, value: '$MEMCACHED_IMG'}"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$ROOT/config" "$work"
cat >"$work/kustomization.yaml" <<END
resources: [config/$overlay]
patches:
- target: {kind: Deployment}
  patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: every}
    spec:
      template:
        spec:
          containers:
          - name: manager
            image: "$image"
            env:
            - {name: RELATED_IMAGE_AGENT, value: "$image"}
            $memcached_variable
END
if [[ ${3-} == --operator-only ]]; then
  # Deleting either of these would delete caches.
  cat >>"$work/kustomization.yaml" <<'END'
- target: {kind: CustomResourceDefinition}
  patch: |
    {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: every}, $patch: delete}
- target: {kind: Namespace}
  patch: |
    {apiVersion: v1, kind: Namespace, metadata: {name: every}, $patch: delete}
END
fi
"$(tool kustomize)" build "$work"
