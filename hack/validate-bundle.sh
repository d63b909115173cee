#!/usr/bin/env bash
# Runs the SDK's validation on a bundle directory, and fails on a warning too.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

report=$("$(tool operator-sdk)" bundle validate "$1" --select-optional suite=operatorframework 2>&1) || die "$report"
echo "$report"
[[ $report != *level=warning* ]] || die "the bundle has warnings"
