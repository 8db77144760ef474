#!/usr/bin/env bash
# The examples CloverLeaf and miniWeather give the numbers of their originals.
# shellcheck source=tests/command/common.sh
. "${srcdir:?}/tests/command/common.sh"

clover=$srcdir/examples/cloverleaf.stencil
run 0 "$clover" --steps 1000 --reference
has err 'stopped after step 75'
near kinetic_energy 1.82280367310258 1e-11
near mass 12 1e-14

# Problem 1 has no flow along j. Here the waves meet all four walls, and no mass gets through.
run 0 "$clover" --steps 1000 --reference --set ny=4 --set end_time=6
near mass 16 1e-14

# The numbers of miniWeather's C version. Its sums are rounded, which shows in their last digits.
weather=("$srcdir/examples/miniweather.stencil" --steps 600)
run 0 "${weather[@]}"
near energy_change -4.141518811e-5 1e-9
below mass_change 1e-14
run 0 "${weather[@]}" --set cold=1
near energy_change 9.364700868e-4 1e-9
below mass_change 1e-14
