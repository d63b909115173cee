# shellcheck shell=bash
# What the scripts in hack/ share.
set -euo pipefail
shopt -s inherit_errexit 2>/dev/null || true # macOS has a bash without it

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Downloads, which outlive a checkout.
DOWNLOADS=${MEMCACHED_OPERATOR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/memcached-operator}
KUBERNETES_VERSION=${KUBERNETES_VERSION:-1.34.3}
HELM_VERSION=${HELM_VERSION:-4.2.0}

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

# need COMMAND WHAT_TO_INSTALL
need() { have "$1" || die "$1 is missing: install $2"; }

# tool NAME prints the path of a pinned Go tool, and builds it if need be.
tool() { make -s -C "$ROOT" "$ROOT/bin/tools/$1" >&2 && echo "$ROOT/bin/tools/$1"; }

# retry SECONDS COMMAND... repeats a command until it succeeds.
retry() {
  local end=$((SECONDS + $1)) output
  shift
  until output=$("$@" 2>&1); do
    ((SECONDS < end)) || die "timed out on '$*': $output"
    sleep 0.5
  done
}

# ending_with_failures COMMAND... runs tests, then prints each failure's name, cause and place again, since
# CI keeps only the end of a log.
ending_with_failures() {
  local log status=0
  log=$(mktemp)
  # tee fails on a burst where some earlier program has left the output non-blocking, which is no verdict.
  "$@" 2>&1 | tee -i "$log" || status=${PIPESTATUS[0]}
  if ((status)); then
    say "What failed:"
    sed $'s/\033\\[[0-9;]*m//g' "$log" | awk '
      / \[(FAILED|PANICKED|TIMEDOUT|INTERRUPTED)\] \[[0-9.]+ seconds\]$/ { left = 1; next }
      /^ +\[(FAILED|PANICKED|TIMEDOUT|INTERRUPTED)\] / && $2 != "in" || /^(--- FAIL|panic:)/ { left = 5; panicked = /PANICKED/ }
      /^ +In \[.*\] at: / { left = panicked ? 4 : 1 } # what a spec panicked with follows its place
      /^FAIL([ \t]|! - )/ { left = 1 }
      left-- > 0 { print substr($0, 1, 300) }' >&2
  fi
  rm "$log"
  return "$status"
}

# need_packages PACKAGE... installs Debian packages where it may, and otherwise says what to install.
need_packages() {
  have apt-get || die "install what Debian calls: $*"
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || die "packages are missing: run sudo apt-get install ${missing[*]}"
  say "Installing ${missing[*]}"
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install "${missing[@]}" >/dev/null
}

# conda_bin NAME PACKAGE... prints a directory of programs from conda-forge, and installs them once.
conda_bin() {
  local prefix=$DOWNLOADS/$1
  shift
  if [[ ! -e $prefix/.complete ]]; then
    need micromamba "micromamba (https://mamba.readthedocs.io)"
    say "Installing $* from conda-forge"
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2 || die "could not install $*"
    touch "$prefix/.complete"
  fi
  echo "$prefix/bin"
}

kubernetes_bin() {
  conda_bin "kubernetes-$KUBERNETES_VERSION" "kubernetes-server=$KUBERNETES_VERSION" "kubernetes-client=$KUBERNETES_VERSION" etcd coredns
}

# use_helm puts Helm on the PATH.
use_helm() {
  if have micromamba; then PATH=$(conda_bin "helm-$HELM_VERSION" "kubernetes-helm=$HELM_VERSION"):$PATH; fi
  need helm "Helm (https://helm.sh), or micromamba, which fetches it"
}

# use_adapters installs the real clients of test/support/adapters, and tells the suites where they are.
use_adapters() {
  need_packages python3-memcache python3-pymemcache python3-pylibmc ruby-dalli php-cli php-memcached php-memcache libspymemcached-java
  have javac || need_packages default-jdk-headless
  have npm || need_packages npm
  export ADAPTERS=$DOWNLOADS/adapters
  [[ -d $ADAPTERS/node_modules/memcached ]] || npm install --silent --prefix "$ADAPTERS" memjs@1.3.2 memcached@2.2.2
  cp "$ROOT"/test/support/adapters/scripts/* "$ADAPTERS"
  javac -cp /usr/share/java/spymemcached.jar "$ADAPTERS/Adapter.java"
  CGO_ENABLED=0 go -C "$ROOT" build -o "$ADAPTERS/app" ./test/support/adapters/app
  ln -sf /usr/bin/{python3,ruby,php} "$(type -P java)" "$(node --print process.execPath)" "$ADAPTERS"
}

# envtest_assets prints a directory that has kube-apiserver, etcd and kubectl.
envtest_assets() {
  if [[ -n ${KUBEBUILDER_ASSETS-} ]]; then
    echo "$KUBEBUILDER_ASSETS"
  elif have micromamba; then
    kubernetes_bin
  else
    "$(tool setup-envtest)" use "${KUBERNETES_VERSION%.*}" --bin-dir "$DOWNLOADS/envtest" -p path
  fi
}

# export_test_programs tells the suites where the API server and the memcached builds are.
export_test_programs() {
  KUBEBUILDER_ASSETS=$(envtest_assets)
  MEMCACHED_PROGRAMS=$("$ROOT/hack/memcached.sh" | cut -d ' ' -f 3 | paste -s -d , -)
  OLD_MEMCACHED=$("$ROOT/hack/memcached.sh" --old)
  export KUBEBUILDER_ASSETS MEMCACHED_PROGRAMS OLD_MEMCACHED
}

# unpacked PACKAGE prints a directory that holds a Debian package's files. It installs nothing, and so
# starts no server.
unpacked() {
  local dir=$DOWNLOADS/$1
  if [[ ! -e $dir/.complete ]]; then
    need apt-get "$1"
    say "Fetching $1"
    ((EUID != 0)) || apt-get -qq update >&2
    rm -rf "$dir"
    mkdir -p "$dir"
    (cd "$dir" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1" && dpkg-deb --extract ./*.deb . && rm ./*.deb) >&2
    touch "$dir/.complete"
  fi
  echo "$dir"
}

# copy_with_libraries PROGRAM DIR makes a program of this host runnable with DIR as its root.
copy_with_libraries() {
  install -D "$1" "$2/usr/bin/$(basename "$1")"
  local library
  for library in $(ldd "$1" 2>/dev/null | awk '{ for (i = 1; i <= NF; i++) if ($i ~ /^\//) print $i }'); do
    install -D "$library" "$2$library"
  done
}
