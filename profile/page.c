#include "profile/page.h"

#include <inttypes.h>
#include <math.h>

#include "profile/output.h"

enum {
    MOST_LANES = 48,
    MOST_MARKS = 12000, /* tasks, messages and stretches in the timeline */
    BINS = 240,         /* of time, in the overview */
    COLOURS = 10        /* as in page.css; the last is for all lesser activities */
};

static const unsigned char style[] = {
#include "profile/page.css.text.h"
    0};

static const unsigned char script[] = {
#include "profile/page.js.text.h"
    0};

typedef struct page {
    arena_t arena;
    FILE *file;
    const analysis_t *analysis;
    const schedule_t *schedule;
    const path_t *path;
    int *colours;       /* for each activity */
    int *rows;          /* for each lane: its row in the timeline, or -1 */
    int64_t begin, end; /* of the timeline */
} page_t;

/* Writes the markup, in which each @ stands for the next of the texts. */
static void put(const page_t *page, const char *markup, const char *const *texts)
{
    for (; *markup; markup++) {
        if (*markup != '@') {
            fputc(*markup, page->file);
            continue;
        }
        for (const char *c = *texts++; *c; c++)
            fprintf(page->file, *c == '<' || *c == '&' || *c == '"' ? "&#%d;" : "%c", *c);
    }
}

#define PUT(page, markup, ...) put(page, markup, (const char *const[]){__VA_ARGS__})

/* ---- What is shown ---- */

static void choose_colours(page_t *page)
{
    int count = page->schedule->activities.count;
    const account_t *accounts = page->analysis->accounts;
    page->colours = ARENA_NEW(&page->arena, int, count);
    for (int n = 0; n < count; n++)
        for (int other = 0; other < count && page->colours[n] < COLOURS - 1; other++)
            page->colours[n] += accounts[other].tasks.time > accounts[n].tasks.time ||
                                (accounts[other].tasks.time == accounts[n].tasks.time && other < n);
}

/* If there are too many workers to show, those of the slowest rank are preferred. */
static void choose_lanes(page_t *page)
{
    const schedule_t *schedule = page->schedule;
    int *rows = page->rows = ARENA_NEW(&page->arena, int, schedule->lanes.count);
    int chosen = 0;
    for (int round = 0; round < 2; round++) {
        for (int n = 0; n < schedule->lanes.count && chosen < MOST_LANES; n++) {
            const lane_t *lane = &schedule->lanes.items[n];
            if (lane->tasks.count && (lane->rank == page->analysis->slowest_rank) == (round == 0))
                rows[n] = ++chosen;
        }
    }
    for (int n = 0, row = 0; n < schedule->lanes.count; n++)
        rows[n] = rows[n] ? row++ : -1;
}

static bool is_within(const page_t *page, int64_t begin, int64_t end)
{
    return end >= page->begin && begin <= page->end;
}

static bool is_shown(const page_t *page, const item_t *item)
{
    return item && item->event->kind == EVENT_TASK && page->rows[item->lane] >= 0 &&
           is_within(page, item->start, item->end);
}

static int64_t count_marks(const page_t *page)
{
    int64_t count = 0;
    FOR_EACH (item, page->schedule->all)
        if (is_shown(page, item))
            count += 1 + item->event->after.count / 4;
    FOR_EACH (stretch, *page->path)
        count += is_within(page, stretch->begin, stretch->end);
    return count;
}

/* The whole span, or as much around the middle of the path as fits. */
static void choose_times(page_t *page)
{
    const span_t *span = &page->analysis->span;
    int64_t middle = page->path->count ? page->path->items[page->path->count / 2].begin : span->end;
    page->begin = span->begin;
    page->end = span->end;
    for (int64_t count; page->end > page->begin && (count = count_marks(page)) > MOST_MARKS;) {
        double kept = 0.9 * MOST_MARKS / (double)count;
        page->begin = middle - (int64_t)(kept * (double)(middle - page->begin));
        page->end = middle + (int64_t)(kept * (double)(page->end - middle));
    }
}

/* ---- Words and tables ---- */

static void put_table(const page_t *page, const table_t *table)
{
    PUT(page, "<section><h2>@</h2><div class=scroll><table>\n<tr><th>@<th>", table->title,
        table->subject);
    for (int column = 0; table->headings[column]; column++)
        PUT(page, "<th>@", table->headings[column]);
    FOR_EACH (row, table->rows) {
        PUT(page, "\n<tr><td>@", row->name);
        fprintf(page->file, "<td class=bar><i style='width:%.1f%%;background:var(--c%d)'></i>",
                100 * row->share,
                row->activity == NO_ACTIVITY ? COLOURS : page->colours[row->activity]);
        for (int column = 0; table->headings[column]; column++)
            PUT(page, "<td>@", row->cells[column]);
    }
    PUT(page, "\n</table></div><p class=note>@</section>\n", table->note ? table->note : "");
}

static void put_charts(const page_t *page)
{
    const span_t *span = &page->analysis->span;
    bool all = page->begin == span->begin && page->end == span->end;
    for (int n = 0; n < page->schedule->lanes.count; n++)
        all &= page->rows[n] >= 0 || !page->schedule->lanes.items[n].tasks.count;
    PUT(page,
        "<section><h2>Share of workers that are busy</h2><canvas id=overview></canvas>"
        "<h2>Timeline</h2><canvas id=timeline></canvas><div id=legend></div>\n"
        "<p class=note>Drag to move, scroll to zoom, and double-click to see everything. Lines are "
        "messages. @</section><div id=tip></div>\n",
        all ? "" : "This is an excerpt; Perfetto shows the whole of " TIMELINE_FILE ".");
}

/* ---- Data for the script. Texts stay in elements, so that the script holds only numbers. ---- */

static void put_texts(const page_t *page)
{
    static const char *const roles[ROLE_COUNT] = {"", "exchange ", "reduction "};
    fputs("<div hidden id=activities>", page->file);
    FOR_EACH (activity, page->schedule->activities)
        PUT(page, "<p>@@", roles[activity->role], activity->name);
    fputs("</div>\n<div hidden id=lanes>", page->file);
    FOR_EACH (lane, page->schedule->lanes) {
        if (page->rows[lane - page->schedule->lanes.items] >= 0) {
            fprintf(page->file, "<p>rank %d", lane->rank);
            PUT(page, ", @", lane->worker->name);
        }
    }
    fputs("</div>\n", page->file);
}

static void put_overview(page_t *page)
{
    const span_t *span = &page->analysis->span;
    double(*busy)[COLOURS] = arena_allocate(&page->arena, sizeof(*busy) * BINS);
    double width = fmax((double)(span->end - span->begin), 1) / BINS;
    FOR_EACH (item, page->schedule->all) {
        if (item->event->kind != EVENT_TASK || !span_has(span, item))
            continue;
        double from = (double)(item->start - span->begin) / width;
        double to = (double)(item->end - span->begin) / width;
        for (int bin = (int)from; bin < BINS && bin < to; bin++)
            busy[bin][page->colours[item->activity]] += fmin(to, bin + 1) - fmax(from, bin);
    }
    fputs("permille: [", page->file);
    for (int bin = 0; bin < BINS; bin++)
        for (int colour = 0; colour < COLOURS; colour++)
            fprintf(page->file, "%s%.0f%s", colour ? "" : "[",
                    1000 * busy[bin][colour] / fmax(page->analysis->all.workers, 1),
                    colour < COLOURS - 1 ? "," : "],");
    fputs("],\n", page->file);
}

static void put_marks(const page_t *page)
{
    const schedule_t *schedule = page->schedule;
    int64_t origin = page->analysis->span.begin;
    fputs("tasks: [", page->file);
    FOR_EACH (item, schedule->all)
        if (is_shown(page, item))
            fprintf(page->file, "[%d,%" PRId64 ",%" PRId64 ",%d,%" PRId64 "],",
                    page->rows[item->lane], item->start - origin, item->end - item->start,
                    item->activity, item->event->step);
    fputs("],\npath: [", page->file);
    FOR_EACH (stretch, *page->path)
        if (is_within(page, stretch->begin, stretch->end))
            fprintf(page->file, "[%d,%" PRId64 ",%" PRId64 ",%d,%" PRId64 "],", (int)stretch->kind,
                    stretch->begin - origin, stretch->end - stretch->begin, stretch->item->activity,
                    stretch->item->event->step);
    fputs("],\nmessages: [", page->file);
    FOR_EACH (item, schedule->all) {
        for (int n = 0; is_shown(page, item) && n < item->event->after.count; n++) {
            const item_t *message = &schedule->items[item->rank][item->event->after.items[n]];
            const item_t *author = message->sender ? message_author(schedule, message) : NULL;
            if (author && is_shown(page, author))
                fprintf(page->file, "[%d,%" PRId64 ",%d,%" PRId64 "],", page->rows[author->lane],
                        author->end - origin, page->rows[item->lane], message->end - origin);
        }
    }
    fputs("],\n", page->file);
}

static void put_script(page_t *page)
{
    const span_t *span = &page->analysis->span;
    fprintf(page->file,
            "<script>\nconst data = {length: %" PRId64 ", shown: [%" PRId64 ",%" PRId64
            "], colours: [",
            span->end - span->begin, page->begin - span->begin, page->end - span->begin);
    for (int n = 0; n < page->schedule->activities.count; n++)
        fprintf(page->file, "%d,", page->colours[n]);
    fputs("],\n", page->file);
    put_overview(page);
    put_marks(page);
    fprintf(page->file, "};\n%s</script>\n", script);
}

bool page_write(const analysis_t *analysis, const path_t *path, const summary_t *summary,
                const char *file_path)
{
    page_t page = {.file = output_open(file_path),
                   .analysis = analysis,
                   .schedule = analysis->schedule,
                   .path = path};
    if (!page.file)
        return false;
    choose_colours(&page);
    choose_lanes(&page);
    choose_times(&page);
    fprintf(page.file,
            "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
            "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
            "<title>Sundog profile</title>\n<style>\n%s</style>\n",
            style);
    PUT(&page, "<header><h1>Sundog profile</h1><p class=title>@\n", summary->title);
    FOR_EACH (fact, summary->facts)
        PUT(&page, "<p>@\n", *fact);
    fputs("<p>Times in tables are for one worker and one step.\n", page.file);
    FOR_EACH (finding, summary->findings)
        PUT(&page, "<p class=finding>@\n", *finding);
    fputs("</header>\n", page.file);
    put_charts(&page);
    FOR_EACH (table, summary->tables)
        put_table(&page, table);
    put_texts(&page);
    put_script(&page);
    fputs("</html>\n", page.file);
    arena_free(&page.arena);
    return output_close(page.file, file_path);
}
