# shellcheck shell=bash
# Gives each node of the native cluster a cgroup for its pods, under cgroup v1 or v2.

CGROUPS=/sys/fs/cgroup

has_cgroup_v2() { [[ -e $CGROUPS/cgroup.controllers ]]; }

hierarchies() {
  if has_cgroup_v2; then echo $CGROUPS; else find $CGROUPS -mindepth 1 -maxdepth 1 -type d; fi
}

make_cgroup() {
  local hierarchy file
  for hierarchy in $(hierarchies); do mkdir -p "$hierarchy/$1"; done
  if has_cgroup_v2; then
    sed -E 's/[^ ]+/+&/g' $CGROUPS/cgroup.controllers >$CGROUPS/cgroup.subtree_control
  else
    # A new cpuset is empty, and admits no process.
    for file in cpuset.cpus cpuset.mems; do cat "$CGROUPS/cpuset/$file" >"$CGROUPS/cpuset/$1/$file"; done
  fi
}

remove_cgroup() {
  local hierarchy
  for hierarchy in $(hierarchies); do
    [[ ! -d $hierarchy/$1 ]] || retry 30 find "$hierarchy/$1" -depth -type d -delete
  done
}
