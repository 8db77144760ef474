#!/usr/bin/env bash
# Seeded random programs against the reference interpreter.
# shellcheck source=tests/programs/common.sh
source "${srcdir:?}/tests/programs/common.sh"

check 1 --random 100:6 --blocks 1x1,3x2
check 2 --random 200:6

# The same kinds of kernel, on more ranks, and then other kinds.
export SUNDOG_CC=$PWD/tests/programs/quick-cc
check 3 --random 300:4 --blocks 1x2
check 4 --random 400:3 --blocks 1x1
check 6 --random 600:3 --blocks 2x1
check 1 --random solvers:1:8 --blocks default,2x2
check 2 --random solvers:20:4 --random components:10:3 --random lookups:4:3 --random columns:1:3
check 3 --random grids:1:6 --blocks 2x1
check 2 --random generic:1:5 --blocks 2x1
check 1 --random spellings:1:12 --blocks 2x2
