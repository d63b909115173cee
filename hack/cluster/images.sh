# shellcheck shell=bash
# Makes images for the native cluster out of directories, with no builder.

# import_image NAME ROOT USER ENTRYPOINT_AS_JSON_ITEMS
import_image() {
  local archive digest node
  archive=$(mktemp -d)
  tar --create --directory "$2" --mode a+rX --file "$archive/root.tar" .
  digest=$(sha256sum "$archive/root.tar" | cut -d ' ' -f 1)
  printf '{"os": "linux", "architecture": "%s", "rootfs": {"type": "layers", "diff_ids": ["sha256:%s"]},
    "config": {"User": "%s", "Entrypoint": [%s], "Env": ["PATH=/usr/local/bin:/usr/bin:/bin"]}}' \
    "$(go env GOHOSTARCH)" "$digest" "$3" "$4" >"$archive/image.json"
  printf '[{"RepoTags": ["%s"], "Config": "image.json", "Layers": ["root.tar"]}]' "$1" >"$archive/manifest.json"
  for node in $(node_numbers); do
    tar --create --directory "$archive" manifest.json image.json root.tar |
      ctr --address "$STATE/$node/containerd.sock" --namespace k8s.io images import - >/dev/null
  done
  rm -r "$archive"
}
