/* The entry to the front end: it takes hand-written stages and a text, and fills in a program. */
#ifndef SUNDOG_STENCILS_LANGUAGE_LOAD_H
#define SUNDOG_STENCILS_LANGUAGE_LOAD_H

#include "stencils/program.h"

/* Checks a description and copies it into the program. */
bool program_add_stage(program_t *program, const sundog_stage *stage);

/* Parses and checks the file at `path`, or, if `text` is not NULL, that text under that name. */
bool program_check(program_t *program, const char *path, const char *text);

#endif
