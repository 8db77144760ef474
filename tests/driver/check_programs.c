/* Checks stencil programs against their expectations (see case.h), and every setup against the
 * reference interpreter. It runs alone or under mpirun. */
#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "tests/device.h"
#include "tests/driver/checker.h"
#include "tests/driver/common.h"
#include "tests/driver/random_program.h"

static const char usage[] =
    "usage: check_programs [OPTION]... [FILE]...\n"
    "  --device NAME                as for sundog run; default cpu\n"
    "  --blocks 1x1,2x3,default     the setups to run; default \"default\"\n"
    "                               /N after one asks for N steps per pass, and /tune for tuning\n"
    "  --reference-only             run only the reference interpreter\n"
    "  --no-reference               hold the setups to the first of them\n"
    "  --digest                     print a hash of each case's results, to compare launches\n"
    "  --data FOLDER                where the files of `# read` are\n"
    "  --random [FAMILY:]SEED[:N]   check N random programs too, from that seed on (repeatable)\n"
    "  --print-random [FAMILY:]SEED print a random program and stop\n";

enum { MOST_SERIES = 32 };

typedef struct options {
    sundog_context_options context;
    const char *blocks;
    bool reference_only, no_reference;
    series_t series[MOST_SERIES], printed;
    int series_count;
} options_t;

/* ---- Options ---- */

/* Takes a whole number and the character after it, which must be in `ends` or end the text. */
static bool take_count(const char **text, const char *ends, int *count)
{
    char *end;
    long value = strtol(*text, &end, 10);
    if (end == *text || value < 0 || value > INT_MAX / 2 || !strchr(ends, *end))
        return false;
    *count = (int)value;
    *text = *end ? end + 1 : end;
    return true;
}

static bool read_setup(char *text, sundog_run_options *setup)
{
    const char *part = strsep(&text, "/");
    if (strcmp(part, "default") != 0 &&
        !(take_count(&part, "x", &setup->blocks[0]) && take_count(&part, "", &setup->blocks[1])))
        return false;
    while ((part = strsep(&text, "/"))) {
        if (strcmp(part, "tune") == 0)
            setup->tune = true;
        else if (!take_count(&part, "", &setup->steps_per_pass))
            return false;
    }
    return true;
}

static bool read_setups(checker_t *checker, const options_t *options)
{
    if (!options->no_reference)
        checker->setups[checker->setup_count++].reference = true;
    char *list = allocated(strdup(options->blocks)), *rest = options->reference_only ? NULL : list;
    bool understood = true;
    while (rest && understood)
        understood = checker->setup_count < MOST_SETUPS &&
                     read_setup(strsep(&rest, ","), &checker->setups[checker->setup_count++]);
    free(list);
    return understood && checker->setup_count > 0;
}

static bool read_option(checker_t *checker, options_t *options, int letter, const char *text)
{
    switch (letter) {
    case 'b': options->blocks = text; return true;
    case 'o': options->reference_only = true; return true;
    case 'n': options->no_reference = true; return true;
    case 'h': checker->digest = true; return true;
    case 'f': checker->data_folder = text; return true;
    case 'p': return series_read(text, &options->printed);
    case 'r':
        return options->series_count < MOST_SERIES &&
               series_read(text, &options->series[options->series_count++]);
    case 'd': return device_named(text, &options->context.device);
    default: return false;
    }
}

static bool read_options(checker_t *checker, options_t *options, int count, char **arguments)
{
    static const struct option known[] = {{"device", required_argument, NULL, 'd'},
                                          {"blocks", required_argument, NULL, 'b'},
                                          {"reference-only", no_argument, NULL, 'o'},
                                          {"no-reference", no_argument, NULL, 'n'},
                                          {"digest", no_argument, NULL, 'h'},
                                          {"data", required_argument, NULL, 'f'},
                                          {"random", required_argument, NULL, 'r'},
                                          {"print-random", required_argument, NULL, 'p'},
                                          {0}};
    for (int letter; (letter = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        if (!read_option(checker, options, letter, optarg))
            return false;
    }
    bool has_work = optind < count || options->series_count > 0 || options->printed.count > 0;
    return has_work && read_setups(checker, options);
}

/* ---- Random programs ---- */

static bool is_accepted(const char *text)
{
    sundog_program *program = NULL;
    bool accepted = sundog_program_create(&program) == SUNDOG_OK &&
                    sundog_program_load_text(program, "random", text) == SUNDOG_OK;
    sundog_program_destroy(program);
    return accepted;
}

/* The seed's first program that the language accepts; failing that, its last. */
static char *accepted_program(random_family_t family, int seed, test_case_t *test, int *refusals)
{
    for (int attempt = 1;; attempt++) {
        char *text = random_program(family, seed, attempt, test);
        if (attempt == MOST_ATTEMPTS || is_accepted(text))
            return text;
        free(text);
        ++*refusals;
    }
}

static void check_random(checker_t *checker, series_t series)
{
    int refusals = 0, count = series.count;
    for (int seed = series.first; seed < series.first + count; seed++) {
        test_case_t test = {.path = "random", .line = 1};
        snprintf(test.name, sizeof test.name, "%s:%d", family_name(series.family), seed);
        char *text = accepted_program(series.family, seed, &test, &refusals);
        test.text = text;
        if (!checker_check(checker, &test))
            checker_print(checker, "%s\n", text);
        free(text);
    }
    /* Otherwise a checker that refused some feature would quietly take it out of the tests. */
    if (refusals > 2 + count / 20) {
        checker_print(checker, "FAIL random: %d programs were refused for %d seeds\n", refusals,
                      count);
        checker->failed++;
    }
}

static int print_random(series_t series)
{
    int refusals = 0;
    char *text = accepted_program(series.family, series.first, &(test_case_t){0}, &refusals);
    fputs(text, stdout);
    free(text);
    return EXIT_SUCCESS;
}

/* ---- Files ---- */

static void check_case(const test_case_t *test, void *checker)
{
    checker_check(checker, test);
}

static void check_file(checker_t *checker, const char *path)
{
    int line;
    const char *fault = cases_visit(path, check_case, checker, &line);
    if (fault) {
        checker_print(checker, "FAIL %s:%d: %s\n", path, line, fault);
        checker->failed++;
    }
}

int main(int count, char **arguments)
{
    checker_t checker = {.data_folder = "."};
    options_t options = {.context.device = SUNDOG_DEVICE_CPU, .blocks = "default"};
    if (!read_options(&checker, &options, count, arguments)) {
        fputs(usage, stderr);
        return 2;
    }
    if (options.printed.count)
        return print_random(options.printed);

    int first_file = optind;
    if (sundog_context_create(&options.context, &checker.context) != SUNDOG_OK) {
        fprintf(stderr, "%s\n", sundog_error_message());
        return EXIT_BROKEN;
    }
    for (int n = first_file; n < count; n++)
        check_file(&checker, arguments[n]);
    for (int n = 0; n < options.series_count; n++)
        check_random(&checker, options.series[n]);
    checker_print(&checker, "%d passed, %d failed\n", checker.passed, checker.failed);

    if (sundog_context_destroy(checker.context) != SUNDOG_OK) {
        fprintf(stderr, "%s\n", sundog_error_message());
        return EXIT_BROKEN;
    }
    return checker.failed ? EXIT_FAILURE : checker.passed ? EXIT_SUCCESS : EXIT_SKIPPED;
}
