#!/usr/bin/env bash
# --trace: the merged files name the tasks and steps, and show that independent stages are unordered.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

# The different axes of a and b keep their stages from being fused.
cat >p.stencil <<'END'
grid 16, 16, 3
periodic i, j
field a
field b[i, j]
stage spread { a = a[i-1] + a[i+1] + a[j-1] + a[j+1] }
stage count { b = b + 1 }
init {
    a = 1
    b = 0
}
step {
    spread
    count
}
report total = sum(a) + sum(b)
END
total="total = $((16 * 16 * (3 * 4 ** 3 + 3)))"
folder='new folder/my trace'

touch file
run_on 2 1 p.stencil --trace file
once err "cannot write a trace in 'file': Not a directory"
prints_nothing

# StarPU's record knows only tasks, and names a batch after all its calls.
run 0 p.stencil --steps 3 --blocks 1x1 --trace batches
[[ -e batches/prof_file_0 ]] || skip "StarPU was built without FxT"
grep -qE '^Name: .*(spread.*; count|count.*; spread)' batches/tasks.rec || fail "no batch has both stages"
SUNDOG_BATCH=no run 2 p.stencil
has err "SUNDOG_BATCH takes auto or never, not 'no'"
export SUNDOG_BATCH=never

# The second trace replaces one of more ranks.
run_on 3 0 p.stencil --trace "$folder"
has "$folder/tasks.rec" 'MPIRank: 2'
run_on 2 0 p.stencil --steps 3 --trace "$folder"
prints "$total"
has "$folder/tasks.rec" 'MPIRank: 0' 'MPIRank: 1'
lacks "$folder/tasks.rec" 'MPIRank: 2'
[[ $(echo "$folder"/prof_file_*) == "$folder/prof_file_0 $folder/prof_file_1" ]] ||
    fail "the ranks' own records are not those of this run"

for name in spread count 'pack a' 'unpack a'; do
    has "$folder/tasks.rec" "Name: $name"
    has "$folder/paje.trace" "\"$name\""
    has "$folder/dag.dot" "label=\"$name\""
done
# Paje's reader splits unquoted fields at spaces, and refuses empty ones.
lacks "$folder/paje.trace" $'\t""\t'
lacks "$folder/paje.trace" $'\tpack a'

steps=$(awk -v RS= '/^Name: spread\n/' "$folder/tasks.rec" | awk '$1 == "Iteration:" { print $2 }' |
    sort -nu | xargs)
[[ $steps == '1 2 3' ]] || fail "tasks.rec has the steps '$steps'"
steps=$(awk -F '\t' '$1 == 20 && $5 == "\"spread\"" { print $15 }' "$folder/paje.trace" |
    sort -nu | xargs)
[[ $steps == '1 2 3' ]] || fail "paje.trace has the steps '$steps'"

# The edges of the graph, between names.
awk -F '"' 'NR == FNR { if ($3 ~ /label=$/) name[$2] = $4; next }
    $3 ~ /->/ { print "<" name[$2] "> <" name[$4] ">" }' "$folder/dag.dot" "$folder/dag.dot" >edges
has edges '<count> <count>' '<spread> <pack a>' '<unpack a> <spread>'
! grep count edges | grep -E 'spread|pack a' || fail "independent stages are ordered"

# Paje's own reader takes the trace, of a window too.
need pj_dump
expect 0 pj_dump "$folder/paje.trace"
[[ $(grep -c "^State, .*, spread$" out) -ge 6 ]] ||
    fail "pj_dump does not list the tasks"
has out 'Link, root, MPI communication'
run_on 2 0 p.stencil --steps 3 --trace "$folder" --trace-steps 2-2
prints "$total"
expect 0 pj_dump "$folder/paje.trace"
has out ', spread'
[[ $(sed -n 's/^Iteration: //p' "$folder/tasks.rec" | sort -u) == 2 ]] ||
    fail "tasks.rec has other steps than the second"

# An exchange of this many arrays would crash StarPU's merge. The journals are whole without it.
printf 'grid 8, 8\nperiodic i, j\naxis g = 100\nfield q[i, j, g]\nstep { q = q[j-1] }\n' >field_array.stencil
run_on 2 0 field_array.stencil --trace field_array
[[ ! -e field_array/paje.trace ]] || fail "the records were merged"
sundog 0 profile field_array
has out 'q[0..99]'

# A sum over as many blocks does not come to that.
printf 'grid 10, 10\nfield q\nstep { q = q + 1 }\nreport total = sum(q)\n' >blocks.stencil
SUNDOG_BATCH=auto run 0 blocks.stencil --blocks 10x10 --trace blocks
prints 'total = 100'
has blocks/paje.trace 'merge '
