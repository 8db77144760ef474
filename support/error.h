/* Errors, and the places in a program's text that they point at.
 *
 * A function that can fail returns false or NULL and leaves a whole message, ready to print, for
 * the calling thread. The fail functions return false, so that `return fail(...)` does both. */
#ifndef SUNDOG_SUPPORT_ERROR_H
#define SUNDOG_SUPPORT_ERROR_H

#include <stdbool.h>

#include "support/text.h"

typedef struct source {
    const char *path;
    const char *text; /* UTF-8, ended by a NUL, without a byte-order mark */

    /* A program in JSON is printed as text, whose statements may each have a place in a file of
     * another language. Such a place is a source with that file's path, and the printed text. */
    const struct source *printed; /* or NULL */
    const char *original;         /* the line of that file; or NULL */
} source_t;

typedef struct location {
    const source_t *source;
    int line;   /* from 1 */
    int offset; /* in bytes, from the start of the text */
} location_t;

enum { ERROR_MESSAGE_SIZE = 4096 };

typedef struct failure {
    bool wrong_call; /* the caller's arguments are at fault, not the program or the machine */
    char message[ERROR_MESSAGE_SIZE];
} failure_t;

/* The last failure of this thread. */
failure_t *failure_last(void);

/* A copy of its cause, without the label or the place that it starts with, for another message. */
const char *failure_cause(arena_t *arena);

bool fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool fail_call(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool fail_at(location_t at, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds "file:line:column: severity: message", the source line and a caret, each ending a line. A
 * place in another language has no column, and its original line comes before the printed one. */
void location_describe(text_t *text, location_t at, const char *severity, const char *message);

/* The line of the location, or its original if it has one, without its indentation and its end, in
 * the arena. */
const char *location_line(arena_t *arena, location_t at);

#endif
