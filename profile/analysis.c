#include "profile/analysis.h"

#include <math.h>
#include <string.h>

#include "support/error.h"

double over_roles(const double times[ROLE_COUNT])
{
    return times[ROLE_STAGE] + times[ROLE_EXCHANGE] + times[ROLE_REDUCTION];
}

double budget_total(const budget_t *budget)
{
    return over_roles(budget->busy) + over_roles(budget->waiting) + budget->idle[IDLE_SUBMITTING] +
           budget->idle[IDLE_SCHEDULING] + budget->idle[IDLE_FINISHED];
}

static role_t role_of(const schedule_t *schedule, const item_t *item)
{
    return schedule->activities.items[item->activity].role;
}

/* ---- The span ---- */

/* Version 1 does not give their number, but has its events in the order of the steps. */
static int64_t count_steps(const journal_t *journal)
{
    int64_t count = 0, step = -1;
    FOR_EACH (event, journal->events) {
        if ((*event)->steps && (*event)->step != step) {
            count += (*event)->steps;
            step = (*event)->step;
        }
    }
    return count && journal->steps ? journal->steps : count;
}

static span_t find_span(const schedule_t *schedule)
{
    span_t span = {.begin = INT64_MAX, .end = INT64_MIN, .first_step = INT64_MAX};
    FOR_EACH (journal, schedule->journals)
        span.steps = later(span.steps, count_steps(journal));
    FOR_EACH (item, schedule->all) {
        const event_t *event = item->event;
        if (event->kind != EVENT_TASK || (span.steps && !event->steps))
            continue;
        span.begin = earlier(span.begin, item->start);
        span.first_step = earlier(span.first_step, event->step);
        span.last_step = later(span.last_step, event->step + event->steps - 1);
        if (item->end >= span.end && (!is_slice(item) || !span.last_task))
            span.last_task = item;
        span.end = later(span.end, item->end);
    }
    return span;
}

/* ---- Workers ---- */

static void add_to_flow(flow_t *flow, const item_t *item, double time, link_t limit)
{
    double bytes = (double)item->event->bytes;
    flow->count += !is_slice(item);
    flow->bytes += bytes;
    flow->time += time;
    flow->least_time +=
        limit.bandwidth ? (double)limit.latency + 1e9 * bytes / (double)limit.bandwidth : NAN;
}

/* Moves `*now` on to `until`, but not past `limit`, and gives the time that passed. */
static double elapse(int64_t *now, int64_t until, int64_t limit)
{
    int64_t before = *now;
    *now = later(before, earlier(until, limit));
    return (double)(*now - before);
}

/* Charges the idle time before a task to the exchange or reduction that ended it, or else to the
 * task. A late task waited for its cause only if that was a reduction, as in `while` and `if`. */
static void charge_gap(analysis_t *analysis, const item_t *task, int64_t *now)
{
    const schedule_t *schedule = analysis->schedule;
    budget_t *budget = &analysis->ranks[task->rank];
    const item_t *cause = task->needed;
    if (cause && (!task->late || role_of(schedule, cause) == ROLE_REDUCTION)) {
        const item_t *blamed = role_of(schedule, cause) == ROLE_STAGE ? task : cause;
        double time = elapse(now, task->cause->end, task->start);
        analysis->accounts[blamed->activity].waiting += time;
        budget->waiting[role_of(schedule, blamed)] += time;
    }
    budget->idle[IDLE_SUBMITTING] += elapse(now, task->ready, task->start);
    budget->idle[IDLE_SCHEDULING] += elapse(now, task->start, task->start);
}

/* Before a slice, its worker waited for the call's own worker: for that one's work, and for what
 * had kept that one idle before the batch. */
static void charge_gap_before_slice(analysis_t *analysis, const item_t *slice, int64_t *now)
{
    const item_t *batch = slice->cause->first;
    double time = batch->previous ? elapse(now, batch->previous->end, batch->start) : 0;
    charge_gap(analysis, batch, now);
    time += elapse(now, slice->start, slice->start);
    analysis->ranks[slice->rank].waiting[ROLE_STAGE] += time;
    if (role_of(analysis->schedule, slice) == ROLE_STAGE)
        analysis->accounts[slice->activity].waiting += time;
}

static bool runs_stages(const analysis_t *analysis, const lane_t *lane)
{
    FOR_EACH (task, lane->tasks)
        if (span_has(&analysis->span, *task) && role_of(analysis->schedule, *task) == ROLE_STAGE)
            return true;
    return false;
}

/* `busy` gains the lane's time for each activity. */
static void charge_lane(analysis_t *analysis, const lane_t *lane, double *busy)
{
    const span_t *span = &analysis->span;
    budget_t *budget = &analysis->ranks[lane->rank];
    bool counts = runs_stages(analysis, lane);
    int64_t now = span->begin;
    FOR_EACH (entry, lane->tasks) {
        const item_t *task = *entry;
        account_t *account = &analysis->accounts[task->activity];
        if (!span_has(span, task)) {
            account->outside += (double)(task->end - task->start);
            continue;
        }
        if (counts)
            (is_slice(task) ? charge_gap_before_slice : charge_gap)(analysis, task, &now);
        now = later(now, task->start);
        double time = elapse(&now, task->end, span->end);
        add_to_flow(&account->tasks, task, time, (link_t){0, lane->worker->bandwidth});
        if (lane->worker->additions)
            account->tasks.arithmetic_time +=
                1e9 * (double)task->event->additions / (double)lane->worker->additions;
        budget->busy[role_of(analysis->schedule, task)] += time;
        busy[task->activity] += time;
    }
    budget->workers += counts;
    budget->idle[IDLE_FINISHED] += counts ? elapse(&now, span->end, span->end) : 0;
}

/* ---- Ranks ---- */

/* One figure of every rank. */
typedef struct spread {
    double total, most;
    int rank;
} spread_t;

static void spread_add(spread_t *spread, int rank, double value)
{
    spread->total += value;
    if (value > spread->most) {
        spread->most = value;
        spread->rank = rank;
    }
}

static double imbalance_of(const spread_t *spread, int rank_count)
{
    return spread->total > 0 ? fmax(0, spread->most * rank_count / spread->total - 1) : 0;
}

static void add_budget(budget_t *total, const budget_t *budget)
{
    total->workers += budget->workers;
    for (int role = 0; role < ROLE_COUNT; role++) {
        total->busy[role] += budget->busy[role];
        total->waiting[role] += budget->waiting[role];
    }
    for (int reason = 0; reason < IDLE_COUNT; reason++)
        total->idle[reason] += budget->idle[reason];
}

/* Ranks may differ in their workers, so they are compared by the time of one. */
static void charge_ranks(arena_t *arena, analysis_t *analysis)
{
    const schedule_t *schedule = analysis->schedule;
    int count = schedule->activities.count, rank_count = schedule->journals.count;
    double *busy = ARENA_NEW(arena, double, count);
    spread_t *spreads = ARENA_NEW(arena, spread_t, count), overall = {0};
    const lane_t *lane = schedule->lanes.items;
    for (int rank = 0; rank < rank_count; rank++) {
        memset(busy, 0, sizeof(double) * (size_t)count);
        for (int n = 0; n < schedule->journals.items[rank].workers.count; n++)
            charge_lane(analysis, lane++, busy);
        const budget_t *budget = &analysis->ranks[rank];
        double workers = fmax(budget->workers, 1);
        for (int n = 0; n < count; n++)
            spread_add(&spreads[n], rank, busy[n] / workers);
        spread_add(&overall, rank, over_roles(budget->busy) / workers);
        add_budget(&analysis->all, budget);
    }
    for (int n = 0; n < count; n++) {
        analysis->accounts[n].imbalance = imbalance_of(&spreads[n], rank_count);
        analysis->accounts[n].slowest_rank = spreads[n].rank;
    }
    analysis->imbalance = imbalance_of(&overall, rank_count);
    analysis->slowest_rank = overall.rank;
}

static void charge_messages(analysis_t *analysis)
{
    const journal_t *journals = analysis->schedule->journals.items;
    FOR_EACH (item, analysis->schedule->all) {
        if (!item->sender || !span_has(&analysis->span, item))
            continue;
        bool near = strcmp(journals[item->rank].host, journals[item->sender->rank].host) == 0;
        add_to_flow(&analysis->accounts[item->activity].messages, item,
                    (double)(item->end - item->start),
                    journals->links[near ? WITHIN_NODE : BETWEEN_NODES]);
    }
}

bool analysis_make(arena_t *arena, const schedule_t *schedule, analysis_t *analysis)
{
    *analysis = (analysis_t){.schedule = schedule,
                             .span = find_span(schedule),
                             .accounts = ARENA_NEW(arena, account_t, schedule->activities.count),
                             .ranks = ARENA_NEW(arena, budget_t, schedule->journals.count)};
    if (!analysis->span.last_task)
        return fail("the trace holds no task: the run did not reach the steps that were to be "
                    "traced, or it used the reference interpreter");
    charge_ranks(arena, analysis);
    charge_messages(analysis);
    return true;
}
