#!/usr/bin/env bash
# The heartbeat: a rank that is killed or freezes ends the job with a message. Pausing all does not.
# shellcheck source=tests/command/jobs.sh
source "${srcdir:?}/tests/command/jobs.sh"

for wrong in -1 1.5 99999999999999999999; do
    SUNDOG_SILENCE=$wrong run 2 ring.stencil
    has err "SUNDOG_SILENCE takes a whole number of seconds from 0 to 1000000, not '$wrong'"
done

export SUNDOG_SILENCE=2
start_job "${launcher[@]}"
kill -KILL "$(<pid1)"
ranks_end
job_fails
grep -qiE 'signal:? 9|heard nothing from rank 1' out err || fail "the cause is not given"

start_job "${launcher[@]}"
kill -STOP "$(<pid0)" "$(<pid1)"
sleep 2.5
kill -CONT "$(<pid0)" "$(<pid1)"
sleep 0.5
lacks err 'heard nothing'
kill -STOP "$(<pid1)"
ranks_end
job_fails
has err 'rank 0 has heard nothing from rank 1 on ' 'for 2 s, and ends the job'
