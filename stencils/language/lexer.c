#include "stencils/language/lexer.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define NO_BREAK_SPACE "\xC2\xA0" /* which text copied from a web page has for blanks */

typedef struct foreign_syntax {
    const char *spelling, *advice;
} foreign_syntax_t;

/* Signs of other languages, which are wrong wherever they stand. */
static const foreign_syntax_t FOREIGN_SIGNS[] = {
    {"**", "a power is written with '^', as in x^2"},
    {"+=", "write 'a = a + b'"},
    {"-=", "write 'a = a - b'"},
    {"*=", "write 'a = a * b'"},
    {"/=", "write 'a = a / b' to divide, or '!=' to compare"},
    {"//", "a comment starts with '#', and floor(a / b) is a whole division"},
    {"/*", "a comment starts with '#'"},
    {".and.", "write '&&'"},
    {".or.", "write '||'"},
    {".not.", "write '!'"},
    {"&", "'&&' means and; a statement goes on to the next line after an operator"},
    {"|", "'||' means or"},
    {"~", "'!' means not, and '!=' means not equal"},
    {"\\", "a statement goes on to the next line inside brackets or after an operator"},
    {"'", "a file's name stands in double quotes"},
};

/* Tokens that show a habit from another language, when they are not what the parser expects. */
static const foreign_syntax_t FOREIGN_TOKENS[] = {
    {"and", "write '&&'"},
    {"or", "write '||'"},
    {"then", "a block stands between '{' and '}'"},
    {"=", "a comparison is written '=='"},
    {"!", "a comment starts with '#'"},
    {"on", "a region stands around a block, as in 'on i[1:-1] { ... }'"},
    {"if", "a choice of values is written 'condition ? a : b'"},
};

static const char *const LONG_SIGNS[] = {"<=", ">=", "==", "!=", "&&", "||", "->"};

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

bool name_is_valid(const char *name)
{
    size_t length = strspn(name, LETTERS DIGITS);
    return is_one_of(name[0], LETTERS) && !name[length] && length <= LIMIT_NAME_LENGTH;
}

/* Skips blanks and comments, and the ends of lines at which a statement cannot end. */
static void skip_space(lexer_t *lexer)
{
    const token_t *last = &lexer->previous;
    bool goes_on = lexer->open_brackets > 0 || last->kind == TOKEN_NEWLINE ||
                   (last->kind == TOKEN_SIGN && !is_one_of(last->text[0], ")]{};"));
    for (;;) {
        const char *c = lexer->next.source->text + lexer->next.offset;
        if (*c == '#') {
            lexer->next.offset += (int)strcspn(c, "\r\n");
        } else if (is_one_of(*c, " \t\f")) {
            lexer->next.offset++;
        } else if (starts_with(c, NO_BREAK_SPACE)) {
            lexer->next.offset += (int)strlen(NO_BREAK_SPACE);
        } else if (goes_on && is_one_of(*c, "\r\n")) {
            lexer->next.offset += starts_with(c, "\r\n") ? 2 : 1;
            lexer->next.line++;
        } else {
            return;
        }
    }
}

static void read_number(checker_t *checker, token_t *token)
{
    const char *c = token->text + strspn(token->text, DIGITS);
    if (*c == '.')
        c += 1 + strspn(c + 1, DIGITS);
    const char *exponent = *c ? c + 1 + is_one_of(c[1], "+-") : c;
    if (is_one_of(*c, "dD") && is_one_of(*exponent, DIGITS))
        refuse(checker, token->at,
               "an exponent is written with 'e', as in 1.0e0; all numbers are f64");
    if (is_one_of(*c, "eE") && is_one_of(*exponent, DIGITS))
        c = exponent + strspn(exponent, DIGITS);
    token->length = (int)(c - token->text);
    int excess = (int)strspn(c, LETTERS DIGITS ".");
    if (excess)
        refuse(checker, token->at,
               "'%.*s' is not a number. Numbers look like 2, 0.5 or 1e-3, with no suffix, and a "
               "product needs its '*'",
               min_int(token->length + excess, LIMIT_NAME_LENGTH), token->text);

    /* The host program may have chosen a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    token->number = strtod_l(token->text, NULL, plain);
    freelocale(plain);
    if (isinf(token->number))
        refuse(checker, token->at, "this number is too large for an f64");
}

static _Noreturn void refuse_character(checker_t *checker, const token_t *token)
{
    const unsigned char *c = (const unsigned char *)token->text;
    if (*c > ' ' && *c < 0x7F)
        refuse(checker, token->at, "unexpected character '%c'", *c);
    if (*c < 0x80)
        refuse(checker, token->at, "unexpected control character 0x%02X", *c);
    int length = *c < 0xE0 ? 2 : *c < 0xF0 ? 3 : 4;
    unsigned code = *c & (0x7FU >> length);
    for (int n = 1; n < length; n++)
        code = code << 6 | (c[n] & 0x3FU);
    refuse(checker, token->at,
           "unexpected character '%.*s' (U+%04X); outside comments, a program is written in ASCII",
           length, token->text, code);
}

static int sign_length(checker_t *checker, const token_t *token)
{
    for (int n = 0; n < COUNT_OF(LONG_SIGNS); n++)
        if (starts_with(token->text, LONG_SIGNS[n]))
            return 2;
    for (int n = 0; n < COUNT_OF(FOREIGN_SIGNS); n++)
        if (starts_with(token->text, FOREIGN_SIGNS[n].spelling))
            refuse(checker, token->at, "'%s' is not part of the language: %s",
                   FOREIGN_SIGNS[n].spelling, FOREIGN_SIGNS[n].advice);
    if (!is_one_of(token->text[0], "+-*/%^<>=!?:,;()[]{}"))
        refuse_character(checker, token);
    return 1;
}

static token_t read_token(checker_t *checker, location_t at)
{
    const char *c = at.source->text + at.offset;
    token_t token = {.kind = TOKEN_END, .at = at, .text = c};
    if (is_one_of(*c, "\r\n")) {
        token.kind = TOKEN_NEWLINE;
        token.length = starts_with(c, "\r\n") ? 2 : 1;
    } else if (is_one_of(*c, LETTERS)) {
        token.kind = TOKEN_WORD;
        token.length = (int)strspn(c, LETTERS DIGITS);
        if (token.length > LIMIT_NAME_LENGTH)
            refuse(checker, at, "this name is too long: the limit is %d characters",
                   LIMIT_NAME_LENGTH);
    } else if (is_one_of(*c, DIGITS) || (*c == '.' && is_one_of(c[1], DIGITS))) {
        token.kind = TOKEN_NUMBER;
        read_number(checker, &token);
    } else if (*c == '"') {
        token.kind = TOKEN_STRING;
        token.length = 2 + (int)strcspn(c + 1, "\"\r\n");
        if (c[token.length - 1] != '"')
            refuse(checker, at, "this '\"' is not closed on its line");
    } else if (*c) {
        token.kind = TOKEN_SIGN;
        token.length = sign_length(checker, &token);
    }
    return token;
}

static void digest_token(lexer_t *lexer)
{
    const token_t *token = &lexer->token;
    if (token->kind == TOKEN_NUMBER)
        lexer->digest = XXH3_64bits_withSeed(&token->number, sizeof(double), lexer->digest);
    else if (token->kind != TOKEN_NEWLINE && token->text[0] != ';')
        lexer->digest = XXH3_64bits_withSeed(token->text, token->length, lexer->digest);
}

static location_t locate_next(lexer_t *lexer)
{
    while (lexer->place != lexer->last_place && lexer->place[1].offset <= lexer->next.offset)
        lexer->place++;
    return lexer->place && lexer->place->source
               ? (location_t){lexer->place->source, lexer->place->line, lexer->next.offset}
               : lexer->next;
}

void lexer_advance(lexer_t *lexer)
{
    digest_token(lexer);
    lexer->previous = lexer->token;
    skip_space(lexer);
    lexer->token = read_token(lexer->checker, locate_next(lexer));
    lexer->next.offset += lexer->token.length;
    lexer->next.line += lexer->token.kind == TOKEN_NEWLINE;
    char first = lexer->token.text[0];
    lexer->open_brackets += is_one_of(first, "([") - is_one_of(first, ")]");
}

lexer_t lexer_start(checker_t *checker, const source_t *source, place_list_t places)
{
    location_t start = {source, 1, 0};
    lexer_t lexer = {checker, .token = {TOKEN_NEWLINE, start, .text = source->text}, .next = start};
    if (places.count) {
        lexer.place = places.items;
        lexer.last_place = &places.items[places.count - 1];
    }
    lexer_advance(&lexer);
    return lexer;
}

bool lexer_sees(const lexer_t *lexer, const char *spelling)
{
    const token_t *token = &lexer->token;
    return token->text[0] == spelling[0] && strlen(spelling) == (size_t)token->length &&
           starts_with(token->text, spelling);
}

bool lexer_accept(lexer_t *lexer, const char *spelling)
{
    if (!lexer_sees(lexer, spelling))
        return false;
    lexer_advance(lexer);
    return true;
}

void lexer_refuse(const lexer_t *lexer, const char *expected)
{
    const token_t *token = &lexer->token, *last = &lexer->previous;
    if (token->kind == TOKEN_NEWLINE)
        refuse(lexer->checker, token->at, "expected %s before the end of the line", expected);

    /* When a statement has run on, the line that lacks its end is the one to show. */
    location_t after_last = {last->at.source, last->at.line, last->at.offset + last->length};
    bool ran_on = last->kind != TOKEN_NEWLINE && last->at.line < token->at.line;
    location_t at = ran_on ? after_last : token->at;
    if (token->kind == TOKEN_END)
        refuse(lexer->checker, at, "expected %s before the end of the file", expected);

    const char *advice = NULL;
    for (int n = 0; n < COUNT_OF(FOREIGN_TOKENS) && !ran_on; n++)
        if (lexer_sees(lexer, FOREIGN_TOKENS[n].spelling) && last->kind != TOKEN_NEWLINE)
            advice = FOREIGN_TOKENS[n].advice;
    refuse(lexer->checker, at, "expected %s, but found '%.*s'%s%s%s", expected,
           min_int(token->length, LIMIT_NAME_LENGTH), token->text, ran_on ? " on a later line" : "",
           advice ? "; " : "", advice ? advice : "");
}
