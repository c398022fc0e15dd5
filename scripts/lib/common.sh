# shellcheck shell=bash
# Set-up shared by the scripts. Source it; it changes no directory.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build="$root/build"

# Debian and Ubuntu packages. PACKAGE:COMMAND is not needed if COMMAND is on PATH some other way.
# With ccache, Verilated shapes share one build of Verilator's library. It comes first of all, since
# a build folder that gains it compiles everything again.
demo_packages=(g++ make ccache:ccache cmake:cmake ninja-build:ninja pkgconf:pkg-config verilator:verilator
  libsystemc-dev libboost-context-dev libfmt-dev libcli11-dev libtomlplusplus-dev
  nlohmann-json3-dev libibverbs-dev liblzma-dev)
build_packages=("${demo_packages[@]}" git:git openmpi-bin:mpirun libopenmpi-dev:mpicxx
  libpmix-dev libhwloc-dev ibverbs-providers libsvm-dev libgtest-dev libgmock-dev)
synth_packages=(python3-venv opensta:sta qflow-tech-osu018)
rv32_packages=(g++-12-riscv64-linux-gnu)
test_packages=("${build_packages[@]}" "${synth_packages[@]}" "${rv32_packages[@]}"
  berkeley-abc dpkg-dev file:file
  qemu-system-x86:qemu-system-x86_64 cpio:cpio kmod iproute2)
# shellcheck disable=SC2034  # For scripts/lint and .ci/run.
lint_packages=("${test_packages[@]}" clang-format-19 clang-tidy-19 libclang-19-dev llvm-19-dev
  shellcheck:shellcheck)

say() { printf '%s\n' "$*" >&2; }

# fail STATUS MESSAGE, with the statuses of `weft`: 2 for bad usage, 3 for something missing here.
fail() {
  say "$(basename "$0"): $2"
  exit "$1"
}

have() { command -v "$1" >/dev/null; }

# Prints the comment at the top of the calling script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

no_arguments() {
  (($#)) || return 0
  [[ $1 == -h || $1 == --help ]] || fail 2 "takes no arguments; see --help"
  usage
  exit
}

install_packages() {
  local entry missing=() as_root=()
  if ! have apt-get || ! have dpkg-query; then
    say "No apt here, so nothing is installed. The build needs the like of: ${*%%:*}"
    return
  fi
  for entry in "$@"; do
    if [[ $entry == *:* ]] && have "${entry#*:}"; then continue; fi
    if ! dpkg-query -W -f='${db:Status-Status}\n' "${entry%%:*}" 2>/dev/null | grep -x installed >/dev/null; then
      missing+=("${entry%%:*}")
    fi
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    have sudo || fail 3 "there is no sudo; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  # One broken source fails the update, though the others may hold all that is needed.
  "${apt[@]}" update >&2 || say "apt-get update failed; trying with the lists at hand"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 ||
    fail 3 "could not install: ${missing[*]}. A GPU host needs less: see docs/install.md"
}

# install_venv FOLDER REQUIREMENTS [PIP FLAGS]
install_venv() {
  cmp -s "$2" "$1/requirements.txt" && return
  say "Installing with pip into $1: $(grep -v '^#' "$2" | xargs)"
  python3 -m venv --clear "$1" &&
    "$1/bin/pip" install --quiet --disable-pip-version-check "${@:3}" -r "$2" >&2 &&
    cp "$2" "$1/requirements.txt"
}

# Puts the tools of scripts/requirements.txt first on PATH, from an environment under build/.
install_python_tools() {
  install_venv "$build/venv" "$root/scripts/requirements.txt" ||
    fail 3 "could not install the Python tools"
  export PATH="$build/venv/bin:$PATH"
}

# configure PRESET
configure() { cmake -S "$root" --preset "$1" --log-level=WARNING >&2; }

# compile [TARGET]
compile() {
  local -x CCACHE_DEPEND=1 # Or a first build would preprocess each file twice.
  local -x CCACHE_BASEDIR=$root # Other checkouts, and the test of FetchContent, then share the cache.
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${1:-all}" >&2
}
