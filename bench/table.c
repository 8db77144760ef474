#include "bench/table.h"

#include <math.h>
#include <stdio.h>

enum { COLUMNS = 8 };
static const int widths[COLUMNS] = {20, 16, 9, 66, 9, 6, 6, 7};

static void print_line(const char *const cells[COLUMNS])
{
    for (int n = 0; n < COLUMNS; n++)
        printf("| %-*s ", widths[n], cells[n]);
    puts("|");
    fflush(stdout);
}

void table_begin(void)
{
    print_line((const char *[]){"Work", "Size", "Sundog", "Against", "Its time", "Ratio", "Target",
                                "Verdict"});
    for (int n = 0; n < COLUMNS; n++) {
        putchar('|');
        for (int dash = 0; dash < widths[n] + 2; dash++)
            putchar('-');
    }
    puts("|");
}

const char *table_time(arena_t *arena, double seconds)
{
    if (seconds <= 0)
        return "";
    if (seconds < 1e-3)
        return arena_format(arena, "%.1f us", seconds * 1e6);
    if (seconds < 1)
        return arena_format(arena, "%.*f ms", seconds < 1e-2 ? 3 : 1, seconds * 1e3);
    return arena_format(arena, "%.2f s", seconds);
}

const char *table_ratio(arena_t *arena, double ratio)
{
    return isnan(ratio) ? "" : arena_format(arena, "%.2f", ratio);
}

static void print_comparison(const result_t *result, const char *against, double seconds,
                             double target, const char *verdict)
{
    /* Rounded down, so that a near miss does not look like its target. */
    double ratio = seconds ? floor(100 * seconds / result->seconds) / 100 : NAN;
    arena_t arena = {0};
    print_line((const char *[]){result->work, result->size, table_time(&arena, result->seconds),
                                against, table_time(&arena, seconds), table_ratio(&arena, ratio),
                                table_ratio(&arena, target ? target : NAN), verdict});
    arena_free(&arena);
}

void table_compare(const result_t *result, const char *against, double seconds, double target)
{
    const char *verdict = seconds >= target * result->seconds ? "met" : "missed";
    print_comparison(result, against, seconds, target, target ? verdict : "");
}

void table_predict(const result_t *result, const char *against, double seconds)
{
    print_comparison(result, against, seconds, 0,
                     fabs(seconds / result->seconds - 1) <= 0.2 ? "met" : "missed");
}

void table_skip(const result_t *result, const char *against, double target)
{
    print_comparison(result, against, 0, target, "skipped");
}

void table_wrong(bench_t *bench, const result_t *result, const char *against)
{
    print_comparison(&(result_t){result->work, result->size, 0}, against, 0, 0, "WRONG");
    bench->wrong = true;
}
