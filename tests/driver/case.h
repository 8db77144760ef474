/* Test cases: programs that carry their expectations in comments.
 *
 *     # steps N                    how many steps to run; 1 by default
 *     # steps-per-pass N           as --steps-per-pass, for setups that do not say
 *     # set NAME=VALUE ...         as --set
 *     # read FIELD=FILE:VARIABLE   as --read, with FILE in the folder that --data names
 *     # mesh NAME                  as --mesh; a NAME that ends in .nc is in that folder too
 *     # expect NAME = VALUE        a report is exactly VALUE, which may be nan or inf
 *     # expect NAME = VALUE within RELATIVE
 *     # error WORDS                the program is refused at this line, with all these words
 *     # error LINE:COLUMN WORDS    the same at a given place; lines count from the file's start
 *     # warning WORDS              as error. A warning that is not expected is a failure.
 *     # wrong-call WORDS           the settings are refused
 *     # case NAME                  starts one of several cases, which share all before the first
 *     # ----                       at the start of a line, starts another program
 *
 * In a Markdown file, each block fenced as `stencil` is a program. */
#ifndef SUNDOG_TESTS_DRIVER_CASE_H
#define SUNDOG_TESTS_DRIVER_CASE_H

#include <stdbool.h>
#include <stdint.h>

enum { NAME_SIZE = 64, MOST_VALUES = 100 };

#define RECORDED_POINTS "gauges"

typedef struct named_value {
    char name[NAME_SIZE];
    double value, tolerance;
    int line;
} named_value_t;

typedef struct expected_message {
    enum { EXPECT_NOTHING, EXPECT_WARNING, EXPECT_ERROR, EXPECT_WRONG_CALL } kind;
    int line, column; /* the column is 0 if any will do */
    char words[200];
} expected_message_t;

typedef struct test_case {
    const char *path, *text; /* the text has the line numbers of the file */
    char name[NAME_SIZE];
    int line;
    int steps, steps_per_pass;
    bool records; /* the samples at RECORDED_POINTS are compared too */
    named_value_t settings[MOST_VALUES], reports[MOST_VALUES];
    int setting_count, report_count;
    struct {
        char field[NAME_SIZE], file[NAME_SIZE], variable[NAME_SIZE];
    } input;
    char mesh[2 * NAME_SIZE];
    expected_message_t message;
} test_case_t;

typedef void (*case_visitor_t)(const test_case_t *test, void *data);

/* Visits the cases of a file in order. Returns NULL, or what is wrong with the file at `*line`. */
const char *cases_visit(const char *path, case_visitor_t visit, void *data, int *line);

#endif
