#!/usr/bin/env bash
# Runs shellcheck on every script, and actionlint on the workflows, whose scripts it hands to shellcheck.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"

version=0.10.0
if have micromamba; then PATH=$(conda_bin "shellcheck-$version" "shellcheck=$version"):$PATH; fi
have shellcheck || need_packages shellcheck
shellcheck --external-sources .ci/run hack/*.sh hack/cluster/*.sh
"$(tool actionlint)" .github/workflows/*.yaml
