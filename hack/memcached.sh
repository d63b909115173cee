#!/usr/bin/env bash
# Provides real memcached builds, oldest first, one to a line: the version, a root file system that
# holds it, and a program that runs it on this host. On Debian they are those of three releases.
# Elsewhere, or where they cannot be fetched, there is one, the host's own.
# With --old it prints only a program: the oldest release that can be imported from, whose SASL login is app:secret.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

# unpack_debian DIR SUITE LIBRARY... fetches a release's packages without touching the host's own.
unpack_debian() {
  local dir=$1 suite=$2 mirror deb
  shift 2
  say "Fetching memcached from Debian $suite"
  mkdir -p "$dir"/apt/{lists/partial,empty} "$dir"/root/usr/{lib,lib64}
  ln -s usr/lib usr/lib64 "$dir/root/"
  mirror=$(debian_mirror)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$dir/apt/sources.list"
  cat >"$dir/apt/config" <<END
Dir::Etc { SourceList "$dir/apt/sources.list"; SourceParts "$dir/apt/empty"; };
Dir::State { Lists "$dir/apt/lists"; status "/dev/null"; };
Dir::Cache "$dir/apt";
APT::Sandbox::User "$(id -un)";
END
  (cd "$dir/apt" && apt-get -qq -c config update && apt-get -qq -c config download memcached libc6 libsasl2-2 "$@") >&2
  for deb in "$dir"/apt/*.deb; do
    dpkg-deb --fsys-tarfile "$deb" | tar -C "$dir/root" --keep-directory-symlink -x
  done
  rm -r "$dir/apt"
  local loader
  loader=$(find "$dir/root/usr/lib" -path '*-linux-gnu*/ld-linux*' | head -n 1)
  printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' "$loader" "${loader%/*}" "$dir/root/usr/bin/memcached" >"$dir/run"
}

debian_mirror() {
  ((EUID != 0)) || apt-get -qq update >&2
  # shellcheck disable=SC2016 # apt expands it
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | awk '!/^cdrom/ && !found++; END { exit !found }' ||
    die "apt knows no Debian mirror: run sudo apt-get update"
}

copy_host() {
  have memcached || need_packages memcached
  mkdir -p "$1/root"
  [[ $(uname) != Linux ]] || copy_with_libraries "$(command -v memcached)" "$1/root"
  printf '#!/bin/sh\nexec "%s" "$@"\n' "$(command -v memcached)" >"$1/run"
}

# provide NAME FUNCTION ARGUMENT...
provide() {
  local dir=$DOWNLOADS/memcached-$1 fill=$2
  shift 2
  if [[ ! -x $dir/run ]]; then
    rm -rf "$dir"
    "$fill" "$dir" "$@"
    # Like the official image, this one will give its user by name.
    mkdir -p "$dir/root/etc"
    echo 'memcache:x:11211:11211::/:/bin/false' >"$dir/root/etc/passwd"
    chmod +x "$dir/run"
  fi
  echo "$("$dir/run" --version | cut -d ' ' -f 2) $dir/root $dir/run"
}

provide_old() {
  local dir=$DOWNLOADS/memcached-bullseye plugins
  provide bullseye unpack_debian bullseye libevent-2.1-7 libssl1.1 libsasl2-modules libsasl2-modules-db libdb5.3 sasl2-bin >/dev/null
  plugins=$(find "$dir/root/usr/lib" -type d -path '*-linux-gnu*/sasl2')
  printf 'mech_list: plain\nsasldb_path: %s\n' "$dir/sasldb" >"$dir/memcached.conf"
  # The login's realm is this host's name.
  sed 's|bin/memcached|sbin/saslpasswd2|' "$dir/run" >"$dir/saslpasswd2"
  echo secret | SASL_PATH=$plugins sh "$dir/saslpasswd2" -p -a memcached -f "$dir/sasldb" app
  printf '#!/bin/sh\nSASL_PATH="%s" SASL_CONF_PATH="%s" exec "%s" "$@"\n' "$plugins" "$dir" "$dir/run" >"$dir/run-with-sasl"
  chmod +x "$dir/run-with-sasl"
  echo "$dir/run-with-sasl"
}

# An ordinary user cannot update apt's lists, without which it names no mirror.
can_have_debian_builds() {
  grep -qsx ID=debian /etc/os-release && { [[ -x $DOWNLOADS/memcached-forky/run ]] || (debian_mirror) &>/dev/null; }
}

if [[ ${1-} == --old ]]; then
  ! can_have_debian_builds || provide_old
elif can_have_debian_builds; then
  provide bookworm unpack_debian bookworm libevent-2.1-7 libssl3
  provide trixie unpack_debian trixie libevent-2.1-7t64 libssl3t64 libzstd1 zlib1g
  provide forky unpack_debian forky libevent-2.1-7t64 libssl3t64 libzstd1 zlib1g liblua5.4-0
else
  [[ -z ${CI-} ]] || die "CI needs Debian's builds of memcached: run it on Debian, after apt-get update"
  provide host copy_host
fi
