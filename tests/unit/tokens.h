/* Comparing two texts as the model signature does: by their tokens, whatever lies between those. */
#ifndef SUNDOG_TESTS_UNIT_TOKENS_H
#define SUNDOG_TESTS_UNIT_TOKENS_H

#include "stencils/language/lexer.h"

/* The text must parse. */
static inline uint64_t digest_of_tokens(const char *text)
{
    checker_t checker = {0};
    const source_t source = {"tokens", .text = text};
    lexer_t lexer = lexer_start(&checker, &source, (place_list_t){0});
    while (lexer.token.kind != TOKEN_END)
        lexer_advance(&lexer);
    return lexer.digest;
}

static inline bool same_tokens(const char *a, const char *b)
{
    return digest_of_tokens(a) == digest_of_tokens(b);
}

#endif
