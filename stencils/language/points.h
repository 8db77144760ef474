/* The parts of each phase that deal with `points`, `at` and `record`.
 *
 * What stands in an `at` block is lowered and checked as if it covered the box around the points.
 * In the end it becomes a STATEMENT_POINTS. */
#ifndef SUNDOG_STENCILS_LANGUAGE_POINTS_H
#define SUNDOG_STENCILS_LANGUAGE_POINTS_H

#include "stencils/language/lexer.h"

/* ---- points_declare.c ---- */

void parse_points(lexer_t *lexer, ast_t *node);
void declare_points(checker_t *checker, const ast_t *node);

/* The declaration of the list that a node names. */
const ast_t *find_points(checker_t *checker, const ast_t *node);

/* Checks a point and adds it. `numbers` are its indices and then its columns, and `places` where
 * each is written. The name may be empty. */
void add_point(checker_t *checker, point_list_t *list, const char *name, const double *numbers,
               const location_t *places);

/* The numbers of a point, and the name of each. */
int point_number_count(const checker_t *checker, const point_list_t *list);
const char *point_number_name(const checker_t *checker, const point_list_t *list, int number);

/* "i, j, size". */
const char *point_number_names(checker_t *checker, const point_list_t *list);

/* ---- points_table.c ---- */

void read_points(checker_t *checker, point_list_t *list, const source_t *source);

/* ---- points_statement.c ---- */

void parse_record(lexer_t *lexer, ast_t *node);

/* Names for the block of an `at` to declare: one for each column. */
ast_list_t column_names(checker_t *checker, const ast_t *at);

void lower_at(checker_t *checker, const ast_t *node);
void lower_record(checker_t *checker, const ast_t *node);

/* Completes the statement for one that has `points`. */
statement_t finish_points(checker_t *checker, const lowered_t *lowered, statement_t statement);

#endif
