# shellcheck shell=bash
# Functions shared by the scripts. All messages go to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

log_message() {
    echo "$(basename "$0"): $*" >&2
}

# Prints the missing packages of the given lists: build, package, test, lint or bench.
list_missing_packages() {
    local list_name
    # shellcheck disable=SC2016 # dpkg-query expands the ${...} fields
    comm -23 \
        <(for list_name; do cat "$root/scripts/packages-$list_name.txt"; done | tr -d '\r' | grep . | sort -u) \
        <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u)
}

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        log_message "dpkg-query not found; install the equivalents of scripts/packages-*.txt manually"
        return
    fi
    local missing_packages root_prefix=(env DEBIAN_FRONTEND=noninteractive)
    mapfile -t missing_packages < <(list_missing_packages "$@")
    ((${#missing_packages[@]})) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            log_message "sudo not found; as root, run: apt-get install ${missing_packages[*]}"
            return 1
        fi
        root_prefix=(sudo "${root_prefix[@]}")
    fi
    log_message "installing ${missing_packages[*]}"
    "${root_prefix[@]}" apt-get update -qq >&2 </dev/null
    "${root_prefix[@]}" apt-get install -qq --no-install-recommends "${missing_packages[@]}" >&2 </dev/null
}

# Debian 12 lacks GCC 16, CMake 4.4 and Node.js 26. CMake checks the version of each tool.
require_toolchain() {
    local tool
    for tool in "${CC:-cc}" cmake node npm; do
        if ! command -v "${tool%% *}" >/dev/null; then
            log_message "'$tool' is not in PATH; install GCC 16, CMake 4.4 and Node.js 26, or later versions"
            return 1
        fi
    done
}

# Usage: configure_build DIRECTORY [CMAKE OPTION...]
configure_build() {
    require_toolchain || return
    cmake -S "$root" -B "$root/$1" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
}

# Usage: build_target DIRECTORY [TARGET]
build_target() {
    cmake --build "$root/$1" --target "${2:-all}" >&2
}

# A new build/ has no tests, and so needs none of their packages.
configure_default_build() {
    if [[ -f $root/build/build.ninja ]]; then
        configure_build build
    else
        configure_build build -DBUILD_TESTING=OFF
    fi
}

build_perfdbg() {
    [[ -f $root/build/build.ninja ]] || configure_default_build
    build_target build perfdbg
}
