# shellcheck shell=bash
# Sourced by the tests that run stencil programs through the driver. Each decomposition of a program
# costs a compilation, so the tests spread the rank counts and blocks over the programs.
set -euo pipefail
cd -- "${srcdir:?}"

# check RANKS [ARGUMENT]...
check() {
    tests/programs/check.sh "$@"
}
