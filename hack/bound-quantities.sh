#!/usr/bin/env bash
# Tightens the pattern of every quantity in a generated CRD. controller-gen's admits values such as
# 1e1.5, which Go cannot decode, and 1e-999999999, which it never finishes decoding. One such
# resource would stop the watch for all of them. No marker reaches the values of a ResourceList.
set -euo pipefail
crd=$1
PATTERN='^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$' \
  awk '/pattern: .*\[KMGTPE\]i/ { $0 = substr($0, 1, index($0, "pattern:") + 8) ENVIRON["PATTERN"] } 1' "$crd" >"$crd.new"
mv "$crd.new" "$crd"
