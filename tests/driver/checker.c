#include "tests/driver/checker.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "tests/driver/common.h"

/* One case on its way through the setups. */
typedef struct trial {
    checker_t *checker;
    const test_case_t *test;
    sundog_program *program;
    char input_path[PATH_MAX], mesh_path[PATH_MAX], series_path[PATH_MAX];
    char *first_series; /* the text of the first setup's file */
    char setup[96];     /* the one being run, in words */
    int rounds;         /* after the case's steps */
    int longest_time_block;
    bool failed;

    /* The reports and then every field, from the latest run; and from the first, for each round. */
    double *latest, *history;
    const double *first; /* the present round's */
    size_t value_count;
} trial_t;

static void print_list(const checker_t *checker, const char *format, va_list arguments)
{
    if (sundog_context_rank(checker->context) == 0) {
        vprintf(format, arguments);
        fflush(stdout);
    }
}

void checker_print(const checker_t *checker, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_list(checker, format, arguments);
    va_end(arguments);
}

static void print_place(const trial_t *trial, const char *verdict, int line)
{
    const test_case_t *test = trial->test;
    checker_print(trial->checker, "%s %s:%d%s%s: ", verdict, test->path, line,
                  test->name[0] ? " " : "", test->name);
}

__attribute__((format(printf, 3, 4))) static void fail(trial_t *trial, int line, const char *format,
                                                       ...)
{
    trial->failed = true;
    print_place(trial, "FAIL", line);
    va_list arguments;
    va_start(arguments, format);
    print_list(trial->checker, format, arguments);
    va_end(arguments);
    checker_print(trial->checker, "\n");
}

/* ---- Errors and warnings ---- */

/* Only the first line counts, since the next one quotes the program and so the expected words. */
static bool message_matches(const expected_message_t *expected, const char *message)
{
    char *first_line = allocated(strndup(message, strcspn(message, "\n")));
    const char *label = expected->kind == EXPECT_WARNING ? ": warning: " : ": error: ";
    const char *prose = strstr(first_line, label);
    bool matches = true;
    if (expected->kind != EXPECT_WRONG_CALL) {
        char place[40];
        if (expected->column > 0)
            snprintf(place, sizeof place, ":%d:%d:", expected->line, expected->column);
        else
            snprintf(place, sizeof place, ":%d:", expected->line);
        const char *found = strchr(first_line, ':');
        matches = prose && found && strncmp(found, place, strlen(place)) == 0;
    }

    char *words = allocated(strdup(expected->words)), *rest = NULL;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        matches = matches && strstr(prose ? prose : first_line, word);
    free(words);
    free(first_line);
    return matches;
}

/* Returns whether there is a program to run. */
static bool load(trial_t *trial)
{
    const test_case_t *test = trial->test;
    sundog_status status = sundog_program_create(&trial->program);
    for (int n = 0; n < test->setting_count && status == SUNDOG_OK; n++)
        status =
            sundog_program_set(trial->program, test->settings[n].name, test->settings[n].value);
    if (status == SUNDOG_OK && test->mesh[0])
        status = sundog_program_read_mesh(trial->program, trial->mesh_path);
    if (status == SUNDOG_OK)
        status = sundog_program_load_text(trial->program, test->path, test->text);

    const char *message =
        status == SUNDOG_OK ? sundog_program_warnings(trial->program) : sundog_error_message();
    /* The tests of meshes look at what is said about their tables. */
    while (status == SUNDOG_OK && test->mesh[0] &&
           strncmp(message, trial->mesh_path, strlen(trial->mesh_path)) == 0)
        message = strchr(message, '\n') + 1;
    unsigned kind = status == SUNDOG_ERROR        ? EXPECT_ERROR
                    : status == SUNDOG_WRONG_CALL ? EXPECT_WRONG_CALL
                    : message[0]                  ? EXPECT_WARNING
                                                  : EXPECT_NOTHING;
    const expected_message_t *expected = &test->message;
    if (expected->kind == EXPECT_NOTHING && kind != EXPECT_NOTHING)
        fail(trial, test->line, "unexpected message: %s", message);
    else if (kind != expected->kind || (message[0] && !message_matches(expected, message)))
        fail(trial, expected->line, "expected \"%s\" here, but got: %s", expected->words,
             message[0] ? message : "no message");
    return status == SUNDOG_OK && !trial->failed;
}

/* ---- Values ---- */

static size_t field_points(const sundog_program *program, int field, int shape[3])
{
    sundog_program_field_shape(program, sundog_program_field_name(program, field), shape);
    return (size_t)shape[0] * shape[1] * shape[2];
}

/* All NaNs count as one. */
static uint64_t value_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? UINT64_MAX : bits;
}

static bool value_meets(double value, const named_value_t *expected)
{
    if (isnan(expected->value))
        return isnan(value);
    return value == expected->value ||
           fabs(value - expected->value) <= expected->tolerance * fabs(expected->value);
}

static void check_expectations(trial_t *trial)
{
    int count = sundog_program_report_count(trial->program);
    for (int n = 0; n < trial->test->report_count; n++) {
        const named_value_t *expected = &trial->test->reports[n];
        int report = 0;
        while (report < count &&
               strcmp(sundog_program_report_name(trial->program, report), expected->name) != 0)
            report++;
        if (report == count)
            fail(trial, expected->line, "there is no report %s", expected->name);
        else if (!value_meets(trial->latest[report], expected))
            fail(trial, expected->line, "%s: %s = %.17g, expected %.17g", trial->setup,
                 expected->name, trial->latest[report], expected->value);
    }
}

/* The first position in the range at which the two runs differ, or -1. */
static ptrdiff_t first_difference(const trial_t *trial, size_t begin, size_t count)
{
    for (size_t n = begin; n < begin + count; n++) {
        if (value_bits(trial->first[n]) != value_bits(trial->latest[n]))
            return (ptrdiff_t)n;
    }
    return -1;
}

static void check_same_bits(trial_t *trial)
{
    const sundog_program *program = trial->program;
    const char *other = trial->checker->setups[0].reference ? "the reference" : "the first setup";
    size_t begin = sundog_program_report_count(program);
    ptrdiff_t at = first_difference(trial, 0, begin);
    if (at >= 0)
        fail(trial, trial->test->line, "%s: report %s = %.17g, but %.17g in %s", trial->setup,
             sundog_program_report_name(program, (int)at), trial->latest[at], trial->first[at],
             other);

    for (int field = 0; field < sundog_program_field_count(program); field++) {
        int shape[3];
        size_t count = field_points(program, field, shape);
        at = first_difference(trial, begin, count);
        if (at >= 0) {
            size_t point = at - begin, row = point / shape[0];
            fail(trial, trial->test->line, "%s: %s(%zu, %zu, %zu) = %.17g, but %.17g in %s",
                 trial->setup, sundog_program_field_name(program, field), point % shape[0],
                 row % shape[1], row / shape[1], trial->latest[at], trial->first[at], other);
            return;
        }
        begin += count;
    }
}

/* FNV-1a, over the bytes of each value from the lowest. */
static uint64_t digest(const trial_t *trial)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t n = 0; n < trial->value_count; n++) {
        uint64_t bits = value_bits(trial->history[n]);
        for (int shift = 0; shift < 64; shift += 8)
            hash = (hash ^ (bits >> shift & 0xff)) * 0x100000001b3;
    }
    return hash;
}

/* ---- Runs ---- */

/* A pause half way, to look at the reports, must not change the result. */
static bool advance(trial_t *trial, sundog_run *run, bool pause)
{
    const test_case_t *test = trial->test;
    if (test->input.field[0] &&
        sundog_run_read(run, test->input.field, trial->input_path, test->input.variable))
        return false;
    if (test->records && sundog_run_record(run, RECORDED_POINTS, trial->series_path))
        return false;
    int early = pause ? test->steps / 2 : 0;
    if (pause && (sundog_run_advance(run, early) || sundog_run_reports(run, trial->latest)))
        return false;
    return sundog_run_advance(run, test->steps - early) == SUNDOG_OK;
}

static bool collect(trial_t *trial, sundog_run *run)
{
    const sundog_program *program = trial->program;
    if (sundog_run_reports(run, trial->latest))
        return false;
    double *values = trial->latest + sundog_program_report_count(program);
    for (int field = 0; field < sundog_program_field_count(program); field++) {
        int shape[3];
        if (sundog_run_get_field(run, sundog_program_field_name(program, field), NULL, NULL,
                                 values))
            return false;
        values += field_points(program, field, shape);
    }
    return true;
}

/* One step by itself, and then enough for a time block. */
static bool advance_round(const trial_t *trial, sundog_run *run)
{
    return sundog_run_advance(run, 1) == SUNDOG_OK &&
           (trial->longest_time_block < 2 ||
            sundog_run_advance(run, trial->longest_time_block + 1) == SUNDOG_OK);
}

static sundog_run_options setup_of(const trial_t *trial, int number)
{
    sundog_run_options setup = trial->checker->setups[number];
    setup.allow = SUNDOG_ALLOW_NAN; /* their bits are compared like any others */
    if (!setup.steps_per_pass)
        setup.steps_per_pass = trial->test->steps_per_pass;
    return setup;
}

static void name_setup(trial_t *trial, const sundog_run_options *setup, int round)
{
    FILE *name = allocated(fmemopen(trial->setup, sizeof trial->setup, "w"));
    if (setup->blocks[0] > 0)
        fprintf(name, "blocks %dx%d", setup->blocks[0], setup->blocks[1]);
    else
        fputs(setup->reference ? "reference" : "default blocks", name);
    if (setup->steps_per_pass && !setup->reference)
        fprintf(name, ", %d steps per pass", setup->steps_per_pass);
    if (setup->tune)
        fputs(", tuned", name);
    if (round)
        fprintf(name, ", round %d", round);
    fclose(name);
}

static void check_round(trial_t *trial, int number, int round)
{
    double *first = trial->history + round * trial->value_count;
    if (number == 0)
        memcpy(first, trial->latest, trial->value_count * sizeof(double));
    trial->first = first;
    if (round == 0)
        check_expectations(trial);
    check_same_bits(trial);
}

/* Only rank 0 has the file. */
static void check_series(trial_t *trial)
{
    FILE *file = fopen(trial->series_path, "r");
    char *text = NULL;
    if (!file || getdelim(&text, &(size_t){0}, '\0', file) < 0)
        fail(trial, trial->test->line, "%s: there are no samples", trial->setup);
    else if (trial->first_series && strcmp(text, trial->first_series) != 0)
        fail(trial, trial->test->line, "%s: the samples differ from the first", trial->setup);
    if (trial->first_series)
        free(text);
    else
        trial->first_series = text;
    if (file)
        fclose(file);
}

static void run_setup(trial_t *trial, int number)
{
    sundog_context *context = trial->checker->context;
    sundog_run_options setup = setup_of(trial, number);
    sundog_run *run = NULL;
    for (int round = 0; round <= trial->rounds && !trial->failed; round++) {
        name_setup(trial, &setup, round);
        bool ran = round ? advance_round(trial, run)
                         : sundog_run_create(context, trial->program, &setup, &run) == SUNDOG_OK &&
                               advance(trial, run, number > 0 && number % 2 == 0);
        if (ran && collect(trial, run))
            check_round(trial, number, round);
        else
            fail(trial, trial->test->line, "%s: %s", trial->setup, sundog_error_message());
        if (trial->test->records && round == trial->rounds && !sundog_context_rank(context))
            check_series(trial);

        sundog_status verdict = trial->failed ? SUNDOG_ERROR : SUNDOG_OK;
        if (sundog_context_agree(context, verdict) != SUNDOG_OK && !trial->failed)
            fail(trial, trial->test->line, "%s: a rank other than 0 got wrong values",
                 trial->setup);
    }
    if (run)
        sundog_run_destroy(run);
}

static void run_setups(trial_t *trial)
{
    trial->value_count = sundog_program_report_count(trial->program);
    for (int field = 0; field < sundog_program_field_count(trial->program); field++) {
        int shape[3];
        trial->value_count += field_points(trial->program, field, shape);
    }
    for (int number = 0; number < trial->checker->setup_count; number++) {
        sundog_run_options setup = setup_of(trial, number);
        if (setup.tune)
            trial->rounds = TUNED_ROUNDS;
        if (setup.steps_per_pass > trial->longest_time_block)
            trial->longest_time_block = setup.steps_per_pass;
    }
    trial->history =
        allocated(calloc((trial->rounds + 1) * trial->value_count + 1, sizeof(double)));
    trial->latest = allocated(calloc(trial->value_count + 1, sizeof(double)));

    for (int number = 0; number < trial->checker->setup_count && !trial->failed; number++)
        run_setup(trial, number);
    if (trial->checker->digest && !trial->failed) {
        print_place(trial, "DIGEST", trial->test->line);
        checker_print(trial->checker, "%016" PRIx64 "\n", digest(trial));
    }
    if (trial->test->records)
        unlink(trial->series_path);
    free(trial->first_series);
    free(trial->history);
    free(trial->latest);
}

bool checker_check(checker_t *checker, const test_case_t *test)
{
    trial_t trial = {.checker = checker, .test = test};
    snprintf(trial.input_path, sizeof trial.input_path, "%s/%s", checker->data_folder,
             test->input.file);
    const char *scratch = getenv("TMPDIR"); /* all ranks have the same parent */
    snprintf(trial.series_path, sizeof trial.series_path, "%s/samples-%d.csv",
             scratch ? scratch : P_tmpdir, (int)getppid());
    bool mesh_file = strstr(test->mesh, ".nc");
    snprintf(trial.mesh_path, sizeof trial.mesh_path, "%s%s%s",
             mesh_file ? checker->data_folder : "", mesh_file ? "/" : "", test->mesh);
    const char *absent = test->input.field[0] && access(trial.input_path, R_OK) != 0
                             ? trial.input_path
                         : mesh_file && access(trial.mesh_path, R_OK) != 0 ? trial.mesh_path
                                                                           : NULL;
    if (absent) {
        print_place(&trial, "SKIP", test->line);
        checker_print(checker, "%s is not there\n", absent);
        checker->skipped++;
        return true;
    }

    if (load(&trial))
        run_setups(&trial);
    sundog_program_destroy(trial.program);
    checker->failed += trial.failed;
    checker->passed += !trial.failed;
    return !trial.failed;
}
