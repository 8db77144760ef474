#!/usr/bin/env bash
# The examples, against numbers from other implementations.
# shellcheck source=tests/programs/common.sh
source "${srcdir:?}/tests/programs/common.sh"

shopt -s extglob
check 2 tests/cases/!(nemolite2d|lattice_boltzmann|semi_lagrangian).stencil

# The interpreter is slow over so many steps. command/same_bits.sh holds the first model to it.
check 2 --no-reference tests/cases/{nemolite2d,lattice_boltzmann,semi_lagrangian}.stencil
