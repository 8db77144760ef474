#!/usr/bin/env bash
# Every feature of the language, on uneven blocks of several ranks.
# shellcheck source=tests/programs/common.sh
source "${srcdir:?}/tests/programs/common.sh"

# The compiler optimises those where it could change a value.
shopt -s extglob
arithmetic='conditions|corners|division|exact_sums|functions|lookups|operators|precision|random|reductions|types'
# shellcheck disable=SC2086 # It is a pattern.
check 3 --blocks 1x2 tests/language/@($arithmetic).stencil
# shellcheck disable=SC2086
SUNDOG_CC=$PWD/tests/programs/quick-cc check 3 --blocks 1x2 tests/language/!($arithmetic).stencil
