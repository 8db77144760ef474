# shellcheck shell=bash
# What quickstart and .ci/run share. Both work from the top of the checkout.

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    echo "$output" >&2
    fail "this command failed in $PWD: $*"
}

# make_quietly [ARGUMENT]...: Libtool, which starts for each file, takes twice as long in bash.
make_quietly() {
    quietly make -j"${JOBS:-$(nproc)}" SHELL=/bin/sh "$@"
}

# install_packages PACKAGE...: installs those that are missing, after saying which.
install_packages() {
    local package missing=() as_root=()
    command -v apt-get >/dev/null || fail "this is not Debian or Ubuntu; see docs/install.md"
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == ?i* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    echo "Installing with apt-get: ${missing[*]}"
    if ((EUID != 0)); then
        sudo true || fail "installing needs root or sudo; ask an administrator for those packages"
        as_root=(sudo)
    fi
    # One unreachable source among several is no reason to stop.
    "${as_root[@]}" apt-get update -qq || true
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
}

# is_plain PATH: Libtool and pkg-config cannot handle spaces and the like in a path.
is_plain() {
    local LC_ALL=C
    [[ $1 =~ ^[A-Za-z0-9/._+-]+$ ]]
}

# A checkout whose path is not plain is entered through a link. The link has to stay, as the
# programs find their libraries through it.
enter_by_plain_path() {
    local link
    is_plain "$PWD" && return
    link=${XDG_STATE_HOME:-$HOME/.local/state}/sundog/checkout-$(sha256sum <<<"$PWD" | cut -c1-12)
    is_plain "$link" ||
        fail "the build tools cannot handle this path; move the checkout to one without spaces"
    echo "The build tools cannot handle this checkout's path, so they will use the link $link"
    mkdir -p "${link%/*}"
    ln -sfn "$PWD" "$link"
    cd "$link" || exit
}

# use_starpu_in PREFIX: has configure prefer the StarPU that is installed there.
use_starpu_in() {
    export PKG_CONFIG_PATH=$1/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
}
