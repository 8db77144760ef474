/* The JSON form of a program, for front ends such as the translator of Fortran. docs/json.md
 * describes it.
 *
 * JSON is read by printing it as text, which the parser then takes like any other. So both forms
 * have one grammar and one checker, and a program has the same model signature in either. The
 * places that the JSON gives go with the text as a source map. JSON is written from the syntax
 * tree, before its names are resolved. */
#ifndef SUNDOG_STENCILS_LANGUAGE_JSON_H
#define SUNDOG_STENCILS_LANGUAGE_JSON_H

#include "stencils/language/lexer.h"

#define JSON_FORMAT_NAME "sundog-program"
enum { JSON_FORMAT_VERSION = 1 };

/* The places are allocated in the arena. Their sources still lack the text. */
bool json_read(const source_t *json, text_t *text, arena_t *arena, place_list_t *places);

bool json_write(ast_list_t declarations, text_t *json);

#endif
