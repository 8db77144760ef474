/* The analysis of made-up traces whose answers are known, and the reading of damaged ones. */
#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* cmocka's fail() and Sundog's have one name. */
#undef fail

#include "profile/paje.h"
#include "profile/path.h"
#include "profile/profile.h"
#include "support/error.h"

static arena_t arena;
static char folder[] = "/tmp/sundog-profile-XXXXXX";
static schedule_t schedule;
static analysis_t analysis;

/* Memory gives 2 bytes a nanosecond. A message takes 10 ns, and 1 more for each byte. */
#define HEAD(rank, count)                                                                          \
    "sundog journal 1\nrank " #rank " " #count " 77 node\ntitle made up\nlink 0 10 1000000000\n"   \
    "worker 2000000000 CPU 0\n"
#define NAMES "name a\nname pack u\nname unpack u\nname b\nname init\nname round sum\n"

/* Rank 0 takes three times as long over `a`, so rank 1 waits for its halo. The columns are
 *   step, steps, bytes, submitted, end; start, name, worker, block, or peer, tag; what it follows
 */
static const char *const uneven[] = {HEAD(0, 2) NAMES "task 0 0 0 0 50 0 4 0 0\n"
                                                      "task 1 1 300 60 400 100 0 0 0 0\n"
                                                      "task 1 1 0 60 410 400 1 0 0 1\n"
                                                      "send 1 1 20 60 415 1 7 2\n"
                                                      "receive 1 1 20 60 250 1 7\n"
                                                      "task 1 1 0 60 420 410 2 0 0 4\n"
                                                      "task 1 1 0 60 470 420 3 0 0 5\n"
                                                      "end 7\n",
                                     HEAD(1, 2) NAMES "task 1 1 100 60 200 100 0 0 1\n"
                                                      "task 1 1 0 60 210 200 1 0 1 0\n"
                                                      "send 1 1 20 60 215 0 7 1\n"
                                                      "receive 1 1 20 60 460 0 7\n"
                                                      "task 1 1 0 60 480 470 2 0 1 3\n"
                                                      "task 1 1 0 60 600 480 3 0 1 4\n"
                                                      "end 6\n",
                                     NULL};

static const char *in_folder(const char *name)
{
    return arena_format(&arena, "%s/%s", folder, name);
}

static void put_file(const char *path, const char *text, size_t size)
{
    FILE *file = fopen(path, "w");
    assert_int_equal(fwrite(text, 1, size, file), size);
    fclose(file);
}

static const char *get_file(const char *name)
{
    enum { MOST = 1 << 20 };
    char *text = arena_allocate(&arena, MOST + 1);
    FILE *file = fopen(in_folder(name), "r");
    assert_in_range(fread(text, 1, MOST, file), 1, MOST - 1);
    fclose(file);
    return text;
}

static void put_journals(const char *const *texts)
{
    for (int rank = 0; texts[rank]; rank++)
        put_file(journal_path(&arena, folder, rank), texts[rank], strlen(texts[rank]));
}

static bool analyse(void)
{
    journal_list_t journals;
    return journals_read(&arena, folder, &journals) && schedule_make(&arena, journals, &schedule) &&
           analysis_make(&arena, &schedule, &analysis);
}

static void load(const char *const *texts)
{
    put_journals(texts);
    if (!analyse())
        assert_string_equal(failure_last()->message, "");
}

static const account_t *account(const char *name)
{
    int n = 0;
    while (strcmp(schedule.activities.items[n].name, name) != 0)
        assert_true(++n < schedule.activities.count);
    return &analysis.accounts[n];
}

static const char *path_in_words(void)
{
    static const char *const kinds[] = {NULL, "message", "start", "submit"};
    text_t text = {.arena = &arena};
    path_t path = path_find(&arena, &analysis);
    FOR_EACH (stretch, path)
        text_add(&text, "%s@%d %d, ",
                 stretch->kind ? kinds[stretch->kind] : task_name(&schedule, stretch->item),
                 stretch->item->rank, (int)(stretch->end - stretch->begin));
    return text_string(&text);
}

#define assert_is(value, wanted) assert_float_equal(value, wanted, 1e-6)

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        assert_string_equal(text, part);
}

/* ---- Answers ---- */

static void test_an_uneven_step(void **state)
{
    (void)state;
    load(uneven);
    assert_int_equal(analysis.span.begin, 100);
    assert_int_equal(analysis.span.end, 600);
    assert_is(account("init")->outside, 50);
    assert_is(account("a")->tasks.time, 400);
    assert_is(account("a")->tasks.least_time, 200);
    assert_is(account("a")->imbalance, 0.5);
    assert_int_equal(account("a")->slowest_rank, 0);
    assert_int_equal(account("b")->slowest_rank, 1);
    assert_is(account("u")->tasks.time, 40);
    assert_is(account("u")->waiting, 250);
    assert_is(account("u")->messages.bytes, 40);
    assert_is(account("u")->messages.time, 40 + 50);
    assert_is(account("u")->messages.least_time, 60);
    assert_is(analysis.ranks[1].idle[IDLE_SCHEDULING], 10);
    assert_is(analysis.ranks[0].idle[IDLE_FINISHED], 130);
    assert_is(budget_total(&analysis.all), 2 * 500);
    assert_is(analysis.imbalance, 370.0 / 305 - 1);
    assert_string_equal(path_in_words(), "a@0 300, pack u@0 10, message@1 50, start@1 10, "
                                         "unpack u@1 10, b@1 120, ");
}

static void test_messages_with_one_tag_are_told_apart_by_sender_and_order(void **state)
{
    (void)state;
    load((const char *[]){
        HEAD(0, 3) NAMES "receive 1 1 8 0 95 2 7\nreceive 1 1 8 0 30 1 7\n"
                         "receive 1 1 8 0 70 1 7\n"
                         "task 1 1 0 0 100 90 2 0 0 0 1 2\nend 4\n",
        HEAD(1, 3) NAMES "task 1 1 0 0 10 0 1 0 1\nsend 1 1 8 0 11 0 7 0\n"
                         "task 1 1 0 0 60 11 1 0 1 1\nsend 1 1 8 0 61 0 7 2\n"
                         "end 4\n",
        HEAD(2, 3) NAMES "task 1 1 0 0 50 0 1 0 2\nsend 1 1 8 0 51 0 7 0\nend 2\n", NULL});
    /* The message from rank 2 was noted only after the task that needs it had started. */
    assert_is(account("u")->messages.time, 40 + 20 + 10);
    assert_string_equal(path_in_words(), "pack u@2 50, message@0 40, unpack u@0 10, ");
}

static void test_late_tasks_time_blocks_and_spare_workers(void **state)
{
    (void)state;
    load((const char *[]){HEAD(0, 1) "worker 0 CPU 1\nworker 0 CPU 2\n" NAMES
                                     "task 5 4 0 0 100 0 0 0 0\n"
                                     "task 5 4 0 0 130 120 5 1 -1 0\n"
                                     "task 9 1 0 150 200 155 0 0 0 0 1\n"
                                     "task 10 1 0 300 400 300 0 0 0 2\n"
                                     "end 4\n",
                          NULL});
    assert_int_equal(analysis.span.steps, 6);
    assert_int_equal(analysis.span.first_step, 5);
    assert_int_equal(analysis.span.last_step, 10);
    assert_int_equal(analysis.all.workers, 1);
    assert_is(account("sum")->waiting, 30);
    assert_is(analysis.all.idle[IDLE_SUBMITTING], 20 + 100);
    assert_is(budget_total(&analysis.all), 400 + 10);
    assert_string_equal(path_in_words(), "a@0 100, start@0 20, round sum@0 10, submit@0 20, "
                                         "start@0 5, a@0 45, submit@0 100, a@0 100, ");
}

/* ---- Outputs ---- */

static const char *profile(void)
{
    text_t text = {.arena = &arena};
    assert_true(profile_trace(folder, folder, &text));
    return text_string(&text);
}

/* A worker moves 2 bytes or does 4 additions in a nanosecond. The second batch may start only when
 * the first has ended, though it needs only `a`. A task's last column of its own is additions. */
static const char *const batched[] = {
    "sundog journal 2\nrank 0 1 77 node\nsteps 2\nworker 2000000000 4000000000 CPU 0\n"
    "worker 2000000000 4000000000 CPU 1\nname a\nname b\nname c\nname clear total\n"
    "task 1 1 200 0 100 0 0 0 0 0\n"
    "call 2 1 100 0 300 100 1 0 0 1000\n"
    "task 1 1 0 0 320 310 3 1 1 0\n"
    "call 1 1 100 0 500 320 2 1 1 40 0\n"
    "slice 2 1 0 0 290 140 1 1 0 0 1\n"
    "end 5\n",
    NULL};

static void test_batches_slices_and_limits(void **state)
{
    (void)state;
    load(batched);
    assert_int_equal(analysis.span.steps, 2);
    assert_is(account("b")->tasks.count, 1);
    assert_is(account("b")->tasks.time, 200 + 150);
    assert_is(account("b")->tasks.arithmetic_time, 250);
    assert_is(account("b")->waiting, 140);
    assert_is(analysis.all.busy[ROLE_REDUCTION], 10);
    assert_is(budget_total(&analysis.all), 2 * 500);
    assert_string_equal(path_in_words(),
                        "a@0 100, b@0 200, start@0 10, clear total@0 10, c@0 180, ");
    assert_has(profile(), "27.8%      memory  c\n");
    assert_has(profile(), "71.4%  arithmetic  b\n\n");
}

static void test_names_stay_text(void **state)
{
    (void)state;
    load((const char *[]){HEAD(0, 1) "name </script><b>\"\\%s@&\x1b\xff\n"
                                     "task 1 1 0 -9 1 -9 0 0 0\nend 1\n",
                          NULL});
    assert_has(profile(), "  </script><b>\"\\%s@&??\n");
    assert_has(get_file(PAGE_FILE), "&#60;/script>&#60;b>&#34;\\%s@&#38;??");
    assert_null(strstr(get_file(PAGE_FILE), "<b>"));

    json_t *timeline = json_load_file(in_folder(TIMELINE_FILE), 0, NULL);
    const char *name = "";
    double start = -1, duration = -1;
    assert_int_equal(json_unpack(json_array_get(json_object_get(timeline, "traceEvents"), 4),
                                 "{s:s,s:F,s:F}", "name", &name, "ts", &start, "dur", &duration),
                     0);
    assert_string_equal(name, "</script><b>\"\\%s@&??");
    assert_is(start, 0);
    assert_is(duration, 0.01);
    json_decref(timeline);
}

/* In a ring, each rank sends to the next in every step. */
static void test_a_large_trace_has_a_small_page(void **state)
{
    (void)state;
    enum { RANKS = 100, STEPS = 400 };
    for (int rank = 0; rank < RANKS; rank++) {
        text_t text = {.arena = &arena};
        text_add(&text, "sundog journal 1\nrank %d %d 1 n\nworker 0 CPU 0\n" NAMES, rank, RANKS);
        for (int s = 0, t = 0; s < STEPS; s++, t += 100000)
            text_add(&text,
                     "task %d 1 0 0 %d %d 1 0 0\nsend %d 1 8 0 %d %d 7 %d\n"
                     "receive %d 1 8 0 %d %d 7\ntask %d 1 0 0 %d %d 0 0 0 %d\n",
                     s + 1, t + 10000, t, s + 1, t + 20000, (rank + 1) % RANKS, 4 * s, s + 1,
                     t + 50000, (rank + RANKS - 1) % RANKS, s + 1, t + 100000, t + 50000,
                     4 * s + 2);
        text_add(&text, "end %d\n", 4 * STEPS);
        put_file(journal_path(&arena, folder, rank), text.data, text.length);
    }
    const char *text = profile();
    assert_has(text, "400 steps, from 1 to 400, took 40.0 ms: 100 us each.");
    assert_has(text, "40.0 us  40.0%  waiting for exchanges");
    assert_has(text, "The busiest and the least busy of 100.");
    assert_has(get_file(PAGE_FILE), "This is an excerpt");
    assert_in_range(strlen(get_file(PAGE_FILE)), 100000, 800000);
}

static void test_paje_is_sorted_and_mended(void **state)
{
    (void)state;
    const char *group = "%EventDef\n10\t10.5\tw\t\"\"\tx\n8\t9\t01_mpict\n10\t9.5\t1_mpict\n"
                        "7\t20\t01_mpict\t00_mpict\t01_p\n6\tpack u\tS\t\"a b\"\n";
    put_file(in_folder("draft"), group, strlen(group));
    assert_true(paje_repair(in_folder("draft"), in_folder("paje")));
    assert_string_equal(get_file("paje"),
                        "%EventDef\n7\t20\t1_mpict\t0_mpict\t01_p\n6\t\"pack u\"\tS\t\"a b\"\n"
                        "10\t9.5\t1_mpict\n10\t10.5\tw\t-\tx\n");
}

/* ---- Damage ---- */

static void test_every_truncation_is_refused(void **state)
{
    (void)state;
    put_journals(uneven);
    for (size_t size = 0; size < strlen(uneven[1]) - 1; size++) {
        put_file(journal_path(&arena, folder, 1), uneven[1], size);
        assert_false(analyse());
        assert_has(failure_last()->message, "journal_1' is cut short");
    }
}

static void test_mistakes_are_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"sundog journal 3\n", "version 3"},
        {"Name: a\nJobId: 1\n", "is not a journal"},
        {HEAD(0, 2) "end 0\n", "is the journal of rank 0"},
        {HEAD(1, 3) "end 0\n", "come from different runs"},
        {HEAD(1, 2) "end 0\n", "do not agree on their messages"},
        {HEAD(1, 2) "name a\ncall 1 1 0 0 9 0 0 0 0\nend 1\n", "damaged at line 7"},
        {HEAD(1, 2) "name a\nslice 1 1 0 0 9 0 0 0 0\nend 1\n", "damaged at line 7"},
        {HEAD(1, 2) "task 1 1 0 0 9 0 0 0 0\nend 1\n", "damaged at line 6"},
        {HEAD(1, 2) "name a\ntask 1 1 0 0 9 10 0 0 0\nend 1\n", "damaged at line 7"},
        {HEAD(1, 2) "name a\ntask 1 1 0 0 9 0 0 0 0 0\nend 1\n", "damaged at line 7"}};
    for (int n = 0; n < COUNT_OF(cases); n++) {
        put_journals((const char *[]){uneven[0], cases[n][0], NULL});
        assert_false(analyse());
        assert_has(failure_last()->message, cases[n][1]);
    }
}

/* Whatever is still read has a path that covers its span, and outputs that can be written. */
static void test_random_damage_does_no_harm(void **state)
{
    (void)state;
    unsigned seed = 1;
    int read = 0;
    for (int trial = 0; trial < 2000; trial++) {
        bool is_batched = trial % 4 == 0;
        char *texts[] = {arena_format(&arena, "%s", is_batched ? batched[0] : uneven[0]),
                         arena_format(&arena, "%s", uneven[1]), NULL};
        for (int n = 0; n <= trial % 3; n++) {
            char *text = texts[rand_r(&seed) % 2];
            text[(size_t)rand_r(&seed) % strlen(text)] = "0123456789- \n"[rand_r(&seed) % 13];
        }
        put_journals((const char *const *)texts);
        if (!analyse())
            continue;
        int64_t now = analysis.span.begin;
        path_t path = path_find(&arena, &analysis);
        FOR_EACH (stretch, path) {
            assert_int_equal(stretch->begin, now);
            now = stretch->end;
        }
        assert_int_equal(now, analysis.span.end);
        assert_null(strstr(profile(), "nan"));
        read++;
    }
    assert_true(read > 100);
}

static int clean_up(void **state)
{
    (void)state;
    static const char *const names[] = {PAGE_FILE, TIMELINE_FILE, "draft", "paje"};
    for (int n = 0; n < COUNT_OF(names); n++)
        unlink(in_folder(names[n]));
    for (int rank = 0; unlink(journal_path(&arena, folder, rank)) == 0;)
        rank++;
    arena_free(&arena);
    return rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_uneven_step),
        cmocka_unit_test(test_messages_with_one_tag_are_told_apart_by_sender_and_order),
        cmocka_unit_test(test_late_tasks_time_blocks_and_spare_workers),
        cmocka_unit_test(test_batches_slices_and_limits),
        cmocka_unit_test(test_names_stay_text),
        cmocka_unit_test(test_a_large_trace_has_a_small_page),
        cmocka_unit_test(test_paje_is_sorted_and_mended),
        cmocka_unit_test(test_every_truncation_is_refused),
        cmocka_unit_test(test_mistakes_are_named),
        cmocka_unit_test(test_random_damage_does_no_harm)};
    return mkdtemp(folder) ? cmocka_run_group_tests(tests, NULL, clean_up) : 1;
}
