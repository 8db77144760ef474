#include "profile/summary.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_RANKS = 16, MOST_STRETCHES = 12, MOST_LOSSES = 8 }; /* that are listed */

static const double NOTABLE = 0.15; /* a share of the time that makes a finding */

typedef struct writer {
    arena_t *arena;
    const analysis_t *analysis;
    const schedule_t *schedule;
    double length, steps, total; /* the span's time, its steps (at least 1), all workers' time */
    summary_t summary;
} writer_t;

#define SAY(writer, list, ...)                                                                     \
    LIST_PUSH((writer)->arena, (writer)->summary.list, arena_format((writer)->arena, __VA_ARGS__))

static const char *per_step(const writer_t *writer, double share)
{
    return words_for_time(writer->arena, share * writer->length / writer->steps);
}

static const char *percent(const writer_t *writer, double share)
{
    return isfinite(share) ? arena_format(writer->arena, "%.1f%%", 100 * share) : "-";
}

static const char *speed(const writer_t *writer, double bytes_per_second)
{
    return words_for_bytes(writer->arena, bytes_per_second, "/s");
}

static table_row_t *add_row(const writer_t *writer, table_t *table, const char *name, double share)
{
    LIST_PUSH(writer->arena, table->rows,
              {name, NO_ACTIVITY, share, {per_step(writer, share), percent(writer, share)}});
    return &table->rows.items[table->rows.count - 1];
}

static void add_table(writer_t *writer, table_t *table)
{
    table_sort(table);
    if (table->rows.count)
        LIST_PUSH(writer->arena, writer->summary.tables, *table);
}

/* ---- Sentences ---- */

static void tell_span(writer_t *writer)
{
    const span_t *span = &writer->analysis->span;
    const char *length = words_for_time(writer->arena, writer->length);
    if (!span->steps)
        SAY(writer, facts, "No step was traced. The other tasks took %s.", length);
    else if (span->steps == 1)
        SAY(writer, facts, "Step %" PRId64 " took %s.", span->first_step, length);
    else
        SAY(writer, facts, "%" PRId64 " steps, from %" PRId64 " to %" PRId64 ", took %s: %s each.",
            span->steps, span->first_step, span->last_step, length, per_step(writer, 1));

    text_t outside = {.arena = writer->arena};
    FOR_EACH (activity, writer->schedule->activities) {
        double time =
            writer->analysis->accounts[activity - writer->schedule->activities.items].outside;
        if (time > 0 && activity->role == ROLE_STAGE)
            text_add(&outside, "%s%s %s", outside.length ? ", " : "", activity->name,
                     words_for_time(writer->arena, time / fmax(writer->analysis->all.workers, 1)));
    }
    if (outside.length)
        SAY(writer, facts, "Before and after them: %s.", text_string(&outside));
}

static void tell_limits(writer_t *writer)
{
    double least = INFINITY, most = 0;
    FOR_EACH (lane, writer->schedule->lanes) {
        if (lane->tasks.count && lane->worker->bandwidth) {
            least = fmin(least, (double)lane->worker->bandwidth);
            most = fmax(most, (double)lane->worker->bandwidth);
        }
    }
    if (most > 0)
        SAY(writer, facts, "Limit of memory: %s%s%s for a worker.", speed(writer, least),
            most > least ? " to " : "", most > least ? speed(writer, most) : "");
    const link_t *links = writer->schedule->journals.items->links;
    for (int way = 0; way < LINK_COUNT; way++)
        if (links[way].bandwidth)
            SAY(writer, facts, "Limit of messages %s.", words_for_link(writer->arena, links, way));
}

/* Points out imbalance, waiting and overhead where they take a notable part of the time. */
static void tell_findings(writer_t *writer)
{
    const analysis_t *analysis = writer->analysis;
    const budget_t *all = &analysis->all;
    double waiting = (all->waiting[ROLE_EXCHANGE] + all->waiting[ROLE_REDUCTION]) / writer->total;
    double overhead = (all->idle[IDLE_SUBMITTING] + all->idle[IDLE_SCHEDULING]) / writer->total;
    bool uneven = analysis->imbalance * over_roles(all->busy) / writer->total > NOTABLE / 2;
    if (uneven)
        SAY(writer, findings,
            "Rank %d works %s longer than the mean. It has more to do, or shares its cores.",
            analysis->slowest_rank, percent(writer, analysis->imbalance));
    if (waiting > NOTABLE)
        SAY(writer, findings, "Workers wait %s of the time for exchanges and reductions.%s",
            percent(writer, waiting), uneven ? "" : " Larger subdomains would hide more.");
    if (overhead > NOTABLE)
        SAY(writer, findings,
            "%s of the time passes between tasks. Fewer or larger blocks would need fewer.",
            percent(writer, overhead));
}

/* ---- Tables ---- */

static void add_activities(writer_t *writer, role_t role, const char *title, const char *subject)
{
    table_t table = {title, subject,
                     .headings = {"time", "waiting", "share", "imbalance",
                                  role == ROLE_STAGE ? "calls" : "messages", "bandwidth",
                                  "of limit", role == ROLE_STAGE ? NULL : "size", "in flight"}};
    arena_t *arena = writer->arena;
    for (int n = 0; n < writer->schedule->activities.count; n++) {
        const activity_t *activity = &writer->schedule->activities.items[n];
        const account_t *account = &writer->analysis->accounts[n];
        if (activity->role != role || account->tasks.count + account->messages.count == 0)
            continue;

        /* An exchange within ranks is a copy, so it is compared with the memory bandwidth. */
        const flow_t *counted = role == ROLE_STAGE ? &account->tasks : &account->messages;
        const flow_t *flow = counted->count || role == ROLE_REDUCTION ? counted : &account->tasks;
        double busy = account->tasks.time / writer->total, idle = account->waiting / writer->total;
        table_row_t *row = add_row(writer, &table, activity->name, busy + idle);
        row->activity = n;
        row->cells[0] = per_step(writer, busy);
        row->cells[1] = per_step(writer, idle);
        row->cells[2] = percent(writer, row->share);
        row->cells[3] = writer->schedule->journals.count == 1
                            ? "-"
                            : arena_format(arena, "%.0f%%, rank %d", 100 * account->imbalance,
                                           account->slowest_rank);
        row->cells[4] = arena_format(arena, "%.0f", counted->count);
        row->cells[5] = speed(writer, 1e9 * flow->bytes / flow->time);
        row->cells[6] = percent(writer, flow->least_time / flow->time);
        if (flow == &account->tasks && flow->least_time > flow->time)
            table.note = "What exceeds the limit finds its data in a cache.";
        row->cells[7] = words_for_bytes(arena, counted->bytes / counted->count, "");
        row->cells[8] = words_for_time(arena, counted->time / counted->count);
    }
    add_table(writer, &table);
}

/* The roofline model: a stage takes at least the time of its bytes, and that of its arithmetic. */
static void add_losses(writer_t *writer)
{
    table_t table = {"Furthest from their limit", "stage",
                     .headings = {"lost", "share", "time", "at limit", "of limit", "limit"}};
    FOR_EACH (activity, writer->schedule->activities) {
        int number = (int)(activity - writer->schedule->activities.items);
        const flow_t *flow = &writer->analysis->accounts[number].tasks;
        double least = fmax(flow->least_time, flow->arithmetic_time);
        if (activity->role != ROLE_STAGE || !(flow->least_time > 0) || least >= flow->time)
            continue;
        table_row_t *row =
            add_row(writer, &table, activity->name, (flow->time - least) / writer->total);
        row->activity = number;
        row->cells[2] = per_step(writer, flow->time / writer->total);
        row->cells[3] = per_step(writer, least / writer->total);
        row->cells[4] = percent(writer, least / flow->time);
        row->cells[5] = flow->arithmetic_time > flow->least_time ? "arithmetic" : "memory";
    }
    table_sort(&table);
    if (table.rows.count > MOST_LOSSES)
        table.rows.count = MOST_LOSSES;
    add_table(writer, &table);
}

static void add_budget(writer_t *writer)
{
    const budget_t *all = &writer->analysis->all;
    const struct {
        const char *name;
        double time;
    } parts[] = {{"running stages", all->busy[ROLE_STAGE]},
                 {"packing and unpacking", all->busy[ROLE_EXCHANGE]},
                 {"finishing reductions", all->busy[ROLE_REDUCTION]},
                 {"waiting for other workers' stages", all->waiting[ROLE_STAGE]},
                 {"waiting for exchanges", all->waiting[ROLE_EXCHANGE]},
                 {"waiting for reductions", all->waiting[ROLE_REDUCTION]},
                 {"waiting for tasks to be submitted", all->idle[IDLE_SUBMITTING]},
                 {"starting tasks", all->idle[IDLE_SCHEDULING]},
                 {"done before the last worker", all->idle[IDLE_FINISHED]}};
    table_t table = {"Workers", "spent", .headings = {"time", "share"}};
    for (int n = 0; n < COUNT_OF(parts); n++)
        if (parts[n].time > 0)
            add_row(writer, &table, parts[n].name, parts[n].time / writer->total);
    int others = writer->schedule->lanes.count - all->workers;
    if (others)
        table.note = arena_format(writer->arena, "%d of the %d workers ran no stage.", others,
                                  writer->schedule->lanes.count);
    add_table(writer, &table);
}

static void add_ranks(writer_t *writer, const path_t *path)
{
    int count = writer->schedule->journals.count;
    double *on_path = ARENA_NEW(writer->arena, double, count);
    FOR_EACH (stretch, *path)
        on_path[stretch->item->rank] += (double)(stretch->end - stretch->begin);
    table_t table = {"Ranks", "rank",
                     .headings = {"busy", "share", "waiting", "workers", "critical path"}};
    FOR_EACH (journal, writer->schedule->journals) {
        const budget_t *budget = &writer->analysis->ranks[journal->rank];
        double total = fmax(budget_total(budget), writer->length);
        table_row_t *row = add_row(
            writer, &table, arena_format(writer->arena, "%d on %s", journal->rank, journal->host),
            over_roles(budget->busy) / total);
        row->cells[2] = per_step(writer, over_roles(budget->waiting) / total);
        row->cells[3] = arena_format(writer->arena, "%d", budget->workers);
        row->cells[4] = percent(writer, on_path[journal->rank] / writer->length);
    }
    table_sort(&table);
    if (count > MOST_RANKS) {
        for (int n = MOST_RANKS / 2; n < MOST_RANKS; n++)
            table.rows.items[n] = table.rows.items[count - MOST_RANKS + n];
        table.rows.count = MOST_RANKS;
        table.note = arena_format(writer->arena, "The busiest and the least busy of %d.", count);
    }
    add_table(writer, &table);
}

/* ---- The critical path ---- */

const char *stretch_name(arena_t *arena, const schedule_t *schedule, const stretch_t *stretch)
{
    const activity_t *activity = &schedule->activities.items[stretch->item->activity];
    switch (stretch->kind) {
    case STRETCH_TASK: return task_name(schedule, stretch->item);
    case STRETCH_MESSAGE: return arena_format(arena, "message of %s", activity->name);
    case STRETCH_SCHEDULING: return "starting tasks";
    default: return "submitting tasks";
    }
}

/* The tasks and messages of the step in which the middle of the path lies. */
static const char *tell_one_step(const writer_t *writer, const path_t *path)
{
    const event_t *middle = path->items[path->count / 2].item->event;
    text_t text = {.arena = writer->arena};
    const item_t *last = NULL;
    int count = 0, rank = -1;
    text_add(&text, "In step %" PRId64 ":", middle->step);
    FOR_EACH (stretch, *path) {
        const item_t *item = stretch->item;
        if (stretch->kind > STRETCH_MESSAGE || item->event->step != middle->step)
            continue;
        bool repeats = last && last->rank == item->rank && last->activity == item->activity &&
                       last->event->kind == item->event->kind &&
                       last->event->name == item->event->name;
        last = item;
        if (repeats)
            continue;
        if (count++ == MOST_STRETCHES) {
            text_add(&text, " > ...");
            break;
        }
        text_add(&text, "%s %s", count > 1 ? " >" : "",
                 stretch_name(writer->arena, writer->schedule, stretch));
        if (stretch->kind == STRETCH_TASK && item->rank != rank)
            text_add(&text, " (rank %d)", rank = item->rank);
    }
    return count ? text_string(&text) : NULL;
}

static void add_path(writer_t *writer, const path_t *path)
{
    int count = writer->schedule->activities.count;
    double(*times)[STRETCH_COUNT] = arena_allocate(writer->arena, sizeof(*times) * (size_t)count);
    FOR_EACH (stretch, *path)
        times[stretch->kind > STRETCH_MESSAGE ? 0 : stretch->item->activity][stretch->kind] +=
            (double)(stretch->end - stretch->begin);

    static const char *const tasks[ROLE_COUNT] = {"", "packing and unpacking ", "reducing "};
    table_t table = {"Critical path", "spent on", .headings = {"time", "share"}};
    for (int n = 0; n < count; n++) {
        const activity_t *activity = &writer->schedule->activities.items[n];
        const char *names[STRETCH_COUNT] = {
            arena_format(writer->arena, "%s%s", tasks[activity->role], activity->name),
            arena_format(writer->arena, "messages of %s", activity->name), "starting tasks",
            "submitting tasks"};
        for (int kind = 0; kind < STRETCH_COUNT; kind++)
            if (times[n][kind] > 0)
                add_row(writer, &table, names[kind], times[n][kind] / writer->length)->activity =
                    kind > STRETCH_MESSAGE ? NO_ACTIVITY : n;
    }
    table.note = path->count && writer->analysis->span.steps ? tell_one_step(writer, path) : NULL;
    add_table(writer, &table);
}

summary_t summary_make(arena_t *arena, const analysis_t *analysis, const path_t *path)
{
    const span_t *span = &analysis->span;
    writer_t writer = {.arena = arena,
                       .analysis = analysis,
                       .schedule = analysis->schedule,
                       .length = (double)(span->end - span->begin),
                       .steps = (double)later(span->steps, 1),
                       .total = fmax(budget_total(&analysis->all), 1),
                       .summary.title = analysis->schedule->journals.items->title};
    tell_span(&writer);
    tell_limits(&writer);
    tell_findings(&writer);
    add_activities(&writer, ROLE_STAGE, "Stages", "stage");
    add_losses(&writer);
    add_activities(&writer, ROLE_EXCHANGE, "Exchanges", "fields");
    add_activities(&writer, ROLE_REDUCTION, "Reductions", "stage");
    add_budget(&writer);
    if (analysis->schedule->journals.count > 1)
        add_ranks(&writer, path);
    add_path(&writer, path);
    return writer.summary;
}

void summary_print(const summary_t *summary, text_t *text)
{
    text_add(text, "%s\n", summary->title);
    FOR_EACH (fact, summary->facts)
        text_add(text, "%s\n", *fact);
    text_add(text, "Times below are for one worker and one step.\n");
    FOR_EACH (table, summary->tables)
        table_print(table, text);
    FOR_EACH (finding, summary->findings)
        text_add(text, "%s%s\n", finding == summary->findings.items ? "\n" : "", *finding);
}
