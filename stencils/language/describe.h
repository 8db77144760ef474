/* `describe a, b: units = "m", long_name = "..."`: the attributes that fields and the time axis get
 * in files. They change nothing that a program computes. */
#ifndef SUNDOG_STENCILS_LANGUAGE_DESCRIBE_H
#define SUNDOG_STENCILS_LANGUAGE_DESCRIBE_H

#include "stencils/language/parser.h"

/* The node's items are the subjects, and its body the attributes. */
void parse_description(lexer_t *lexer, ast_t *node);
void declare_description(checker_t *checker, const ast_t *node);

#endif
