/* The entry to the front end, which turns a program's text into the IR of stencils/program.h.
 * load.c lists its phases in order. */
#ifndef SUNDOG_STENCILS_LANGUAGE_LOAD_H
#define SUNDOG_STENCILS_LANGUAGE_LOAD_H

#include "stencils/program.h"

/* Checks the description of a hand-written stage and copies it into the program. */
bool program_add_stage(program_t *program, const sundog_stage *stage);

/* Parses and checks the file at `path`, or, if `text` is not NULL, that text under that name. */
bool program_check(program_t *program, const char *path, const char *text);

/* Parses that file alone, and adds it to `printed` as text or as JSON. */
bool program_print(const char *path, const char *text, bool as_json, text_t *printed);

#endif
