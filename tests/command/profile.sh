#!/usr/bin/env bash
# sundog profile: on the kept sample, on a real run, and on folders that hold no whole trace.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

# The first version of the format stays readable, and gives what the manual shows.
cp -r "$srcdir/tests/data/trace-1" trace
chmod -R u+w trace
sundog 0 profile trace
block text docs/profile.md >shown
same shown out
has trace/profile.html '<td>react' '<canvas id=timeline>'
! grep -E 'https?:|src=|href=|url\(' trace/profile.html || fail "the page needs other files"
sed -i -e 's/$/\r/' -e '1s/^/\xef\xbb\xbf/' trace/journal_*
sundog 0 profile trace/
same shown out

sundog 0 profile trace --output 'else where'
same trace/timeline.json 'else where/timeline.json'
sundog 1 profile trace --output shown
has out 'Critical path'
has err "cannot write 'shown/profile.html'"

# refused TEXT ARGUMENT...
refused() {
    sundog 1 profile "${@:2}"
    has err "$1"
    prints_nothing
}
refused "cannot read the folder 'absent'" absent
refused "'shown' is not a folder" shown
refused "'.' holds no trace" .
truncate -s -20 trace/journal_1
refused "'trace/journal_1' is cut short" trace
rm trace/journal_1
refused "lacks the journal of rank 1" trace
mv trace/journal_0 trace/prof_file_0
refused "has StarPU's files but no journal_0" trace
sundog 2 profile
has err 'sundog profile DIR'

cat >p.stencil <<'END'
grid 16, 18, 3
periodic i, j
field a
field b[i, j] : f32
scalar total
stage spread { a = (a[i-1] + a[j-1] + a[j+1]) / 3 + b }
stage measure { total = sum(a) }
init {
    a = 1
    b = 1
}
step {
    spread
    measure
}
report result = total
END
for steps in 0-2 3-2 3 3- -3 1-2-3; do
    run 2 p.stencil --steps 9 --trace t --trace-steps="$steps"
    has err "not '$steps'"
done
run 2 p.stencil --trace-steps 1-1
has err 'needs --trace'
run 2 p.stencil --steps 2 --trace t --trace-steps 3-4
has err 'starts after the last'

# Each of three ranks has 16 x 6 x 3 points, and gets two rows of 16 x 3 in each step.
SUNDOG_CACHE=$PWD/cache run_on 3 0 p.stencil --steps 9 --blocks 1x1 --trace trace --trace-steps 4-7
prints "result = $((16 * 18 * 3 * 10))"
[[ ! -e trace/profile.html ]] || fail "the page of the earlier trace is still there"
sundog 0 profile trace
has out '4 steps, from 4 to 7' 'Limit of memory' 'Limit of messages within a node'
lacks out init
grep -qE ' 24 .* 384 B .*  a$' out || fail "not 24 messages of 384 bytes"
has out '(starting values)'
grep -qE ' 16 .* B .*  spread\+measure$' out || fail "not 16 messages of the sum"
spread=$(grep '"name":"spread+measure".*"cat":"stage"' trace/timeline.json |
    grep -c "\"bytes\":$((16 * 6 * (3 * 8 * 2 + 4)))}")
[[ $spread == 12 ]] || fail "$spread calls of spread have the right bytes, not 12"

# Nsight and perf show the names of functions.
grep -rqE '\bspread_measure_kernel[0-9]+_[0-9]+\(' cache/kernels || fail "no function is named after its stages"

# StarPU's own record has the same tasks, each named after the calls of its batch.
if [[ -e trace/tasks.rec ]]; then
    diff <(awk -v RS= '/\nStartTime:/' trace/tasks.rec | sed -n 's/^Name: //p' | sed 's/;.*//' | sort) \
        <(awk 'FNR == 1 { n = 0 } $1 == "name" { names[n++] = substr($0, 6) }
            $1 == "task" { print names[$8] }' trace/journal_? | sort) ||
        fail "the journals and StarPU's record differ"
fi

# A trace keeps the batches, which here span several steps, and times each of their calls.
cat >heavy.stencil <<'END'
grid 64, 64, 2
periodic i, j
field a
stage heavy { a = sqrt(1 + 1 / (2 + sqrt(a[i-1] + a[j+1]))) }
init { a = 1 }
step { heavy }
END
printf 'grid 32, 32\nfield a\nstage light { a = a + 1 }\nstep { light }\n' >light.stencil
run 0 light.stencil --steps 40 --blocks 1x1 --trace batches
sundog 0 profile batches
has out '40 steps, from 1 to 40'
(($(grep -c '^task ' batches/journal_0) < 10)) || fail "the calls are not batched"
awk '$1 == "call" && $7 != end { exit 1 } { end = $6 }' batches/journal_0 ||
    fail "a call does not start when the one before it ends"
awk '$1 == "call" && $6 > $7 { timed++ } END { exit timed < 2 }' batches/journal_0 ||
    fail "the calls of a batch have no times of their own"

# Two square roots, a division and three additions outweigh the 16 bytes of a point.
if [[ $device == cpu ]]; then
    SUNDOG_SLICE=always run 0 heavy.stencil --steps 20 --blocks 1x1 --trace heavy
    sundog 0 profile heavy
    awk '$1 == "task" || $1 == "call" { bytes += $4; additions += $11 }
        END { exit !(additions >= 20 * 64 * 64 * 2 * (2 * 22 + 14 + 3) && additions < 5 * bytes) }' \
        heavy/journal_0 || fail "the arithmetic is miscounted"

    # Whether an idle worker comes in time is chance. If so, its slice lies within the call.
    awk 'BEGIN { n = 0 } $1 == "slice" && ($7 < start[$12] || $6 > end[$12] || $9 == worker[$12]) { exit 1 }
        $1 ~ /^(task|call|send|receive)$/ { start[n] = $7; end[n] = $6; worker[n++] = $9 }' \
        heavy/journal_0 || fail "a slice is not another worker's part of its call"
fi

run 0 p.stencil --reference --trace trace
refused 'holds no task' trace
