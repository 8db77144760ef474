/* Name resolution finds the symbol that each name stands for, in all of the text, whether it is
 * ever called or not. It also checks the numbers of arguments, and refuses recursion. tree.c walks
 * the tree, and calls.c has the calls. Where a call goes through an argument, lowering does the
 * rest. */
#ifndef SUNDOG_STENCILS_LANGUAGE_RESOLVE_RESOLVER_H
#define SUNDOG_STENCILS_LANGUAGE_RESOLVE_RESOLVER_H

#include "stencils/language/names.h"

typedef struct resolver {
    checker_t *checker;
    names_t names;
    symbol_t *caller;       /* the func or stage being resolved, if any */
    const symbol_t *report; /* the report being resolved, if any */
    bool in_library;
} resolver_t;

/* As names_find, but the library keeps to its own funcs and stages where a program hides them. */
symbol_t *resolver_find(const resolver_t *resolver, space_t space, const char *name);

/* `advice`, which may be NULL, is for the message if the name is unknown. */
void resolve_name(resolver_t *resolver, ast_t *node, space_t space, const char *advice);
void resolve_node(resolver_t *resolver, ast_t *node);
void resolve_each(resolver_t *resolver, ast_list_t nodes);

/* The first two resolve what is called, and may change the node's kind. */
void resolve_call(resolver_t *resolver, ast_t *call);
void resolve_stage_call(resolver_t *resolver, ast_t *call);
void resolve_arguments(resolver_t *resolver, ast_t *call);

void forbid_recursion(checker_t *checker, symbol_t *symbol);

#endif
