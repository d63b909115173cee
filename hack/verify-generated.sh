#!/usr/bin/env bash
# Runs the given make targets, and fails if they change a file.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"

# A scratch index records the whole work tree, committed or not, and leaves the real one alone.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
snapshot() { GIT_INDEX_FILE=$work/index git add -A && GIT_INDEX_FILE=$work/index git write-tree; }

before=$(snapshot)
make "$@"
go mod tidy
git diff --stat --exit-code "$before" "$(snapshot)" || die "these generated files were stale: commit them as they are now"
