#!/usr/bin/env bash
# Checks, in a copy of the checkout, that the Operator SDK can still add an API and its controller.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
sdk=$(tool operator-sdk)
tool controller-gen >/dev/null

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
(cd "$ROOT" && git ls-files -z --cached --others --exclude-standard | tar -c --null -T - -f -) | tar -x -C "$work" -f -
mkdir "$work/bin"
ln -s "$ROOT/bin/tools" "$work/bin/tools"
cd "$work"

"$sdk" create api --group cache --version v1beta1 --kind Warmer --resource --controller
make manifests
grep -q 'controller.WarmerReconciler' cmd/main.go || die "the new controller is not wired into cmd/main.go"
grep -q 'cachev1beta1.AddToScheme' cmd/main.go || die "the new API is not in the manager's scheme"
go vet ./cmd/... ./api/... ./internal/controller/...
hack/render.sh default example.com/operator:test >rendered.yaml
grep -q 'name: warmers.cache.example.com' rendered.yaml || die "the new CRD is not in the manifests"
say "operator-sdk create api works"
