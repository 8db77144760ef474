#include "stencils/language/resolve/advice.h"

#include <string.h>

#include "stencils/language/declare.h"

static const struct {
    const char *names, *advice; /* the names have a blank on each side */
} FOREIGN_NAMES[] = {
    {" pow ", "a power is written x^y"},
    {" mod fmod modulo ", "a remainder is written a % b"},
    {" where merge ", "a choice of values is written 'condition ? a : b'"},
    {" mean ", "divide a sum by the number of points"},
    {" count ", "a comparison gives 1 or 0, so sum(f > 0) counts points"},
    {" any all ", "write maxval(f > 0) for 'any', and minval(f > 0) for 'all'"},
    {" maxloc minloc argmax argmin findloc ",
     "find the value first and then its index, as in 'let top = maxval(f)' and 'minval(f == top ? "
     "i : 1 / 0)'"},
    {" cshift eoshift roll ", "a shift is written f[i+1]; 'periodic i' makes it wrap round"},
    {" cumsum ", "a running sum along k is a sweep: 'forward { on k[1:] { f = f + f[k-1] } }'"},
    {" size len ", "the sizes are the parameters that the 'grid' line names"},
    {" ln ", "the natural logarithm is log"},
    {" fabs ", "write abs"},
    {" nint rint ", "write round"},
    {" int trunc ", "i32(x) drops the fraction; or round with floor, ceil or round"},
    {" real float dble ", "all numbers are real already, and f32(x) rounds to single precision"},
    {" clip ", "write clamp(x, low, high)"},
    {" copysign ", "write sign(a, b)"},
    {" tgamma ", "write gamma"},
    {" log_gamma ", "write lgamma"},
    {" rand random_number ", "random(n) is uniform in [0, 1), with another stream for each n"},
    {" nan ", "NaN is 0 / 0"},
    {" inf ", "infinity is 1 / 0"},
    {" not ", "write '!'"},
    {" true ", "true is 1"},
    {" false ", "false is 0"},
    {" swap ", "write 'swap a, b', without brackets"},
    {" print printf write ", "give the number a name, as in 'report peak = maxval(f)'. Reports are "
                             "printed at the end, or as the run goes with --report-every N"},
    {" assert error abort ", "write 'require CONDITION, \"text\"'"},
    {" exit break return continue cycle ",
     "a 'while' ends when its condition fails, and a bare 'stop' ends the run after this step"},
    {" do ", "an assignment covers every point, 'on i[1:-1] { }' narrows it, and 'repeat N { }' or "
             "'for n in 0:N { }' repeats it"},
    {" call ", "a stage is called by its name alone"},
    {" elif elseif ", "it is written 'else if'"},
};

static const char *foreign_name_advice(const char *name)
{
    for (int n = 0; n < COUNT_OF(FOREIGN_NAMES); n++)
        for (const char *found = FOREIGN_NAMES[n].names; (found = strstr(found + 1, name));)
            if (found[-1] == ' ' && found[strlen(name)] == ' ')
                return FOREIGN_NAMES[n].advice;
    return NULL;
}

void refuse_if_foreign(checker_t *checker, location_t at, const char *word)
{
    if (foreign_name_advice(word))
        refuse(checker, at, "'%s' is not part of the language: %s", word,
               foreign_name_advice(word));
}

void refuse_indexed_target(checker_t *checker, const ast_t *name)
{
    if (name->symbol && name->symbol->kind == SYMBOL_TABLE)
        refuse(checker, name->at,
               "cannot assign to the table '%s', whose entries are constants. For entries that "
               "change, declare an axis and a field along it, as in 'axis n = 3; field %s[n]', and "
               "write '%s[n=0] = ...'",
               name->name, name->name, name->name);
    refuse(checker, name->at,
           "the target of an assignment takes no index but that of an extra dimension, as in "
           "q[m=2]. Write '%s = ...', and choose the points with a region, as in "
           "'on i[0] { %s = ... }'",
           name->name, name->name);
}

/* Refuses a name that is known, but as something that cannot stand here. */
static void refuse_misplaced(const names_t *names, const ast_t *node, space_t space)
{
    checker_t *checker = names->checker;
    const char *name = node->name;
    const symbol_t *value = names_find(names, SPACE_VALUE, name);
    if (value && space == SPACE_FUNC)
        refuse(checker, node->at,
               "'%s' is %s, not a function. A shift is written in square brackets, as in %s[i+1]",
               name, symbol_description(value), name);
    if (value)
        refuse(checker, node->at, "'%s' is %s, not a stage that can be called", name,
               symbol_description(value));
    if (names_find(names, SPACE_FUNC, name) || operation_named(name) >= 0 ||
        find_word(name, REDUCTION_NAMES, COUNT_OF(REDUCTION_NAMES)) >= 0)
        refuse(checker, node->at, "'%s' is a function, not a %s: use it as in 'a = %s(...)'", name,
               space == SPACE_STAGE ? "stage" : "value", name);
    if (names_find(names, SPACE_STAGE, name))
        refuse(checker, node->at, "'%s' is a stage, which has no value; call it as a statement",
               name);
    if (space == SPACE_VALUE && names_find(names, SPACE_REPORT, name))
        refuse(checker, node->at,
               "'%s' is a report, which only later reports can use; keep the value in a scalar",
               name);
}

void refuse_unknown(const names_t *names, const ast_t *node, space_t space, const char *advice)
{
    static const char *const nouns[] = {"name", "function", "stage"};
    checker_t *checker = names->checker;
    refuse_misplaced(names, node, space);
    suggestion_t suggestion = {.wrong = node->name};
    suggestion_offer_space(&suggestion, names, space);
    for (int op = 0; op < OP_COUNT && space == SPACE_FUNC; op++)
        if (operation_is_function(op))
            suggestion_offer(&suggestion, operations[op].spelling);
    for (int n = 0; n < COUNT_OF(REDUCTION_NAMES) && space == SPACE_FUNC; n++)
        suggestion_offer(&suggestion, REDUCTION_NAMES[n]);
    if (suggestion.best)
        advice = checker_format(checker, "did you mean '%s'?", suggestion.best);
    if (foreign_name_advice(node->name))
        advice = foreign_name_advice(node->name);
    const domain_syntax_t *syntax = domain_syntax(checker);
    if (syntax->name_advice && syntax->name_advice(node->name))
        advice = syntax->name_advice(node->name);
    refuse(checker, node->at, "unknown %s '%s'%s%s", nouns[space], node->name, advice ? "; " : "",
           advice ? advice : "");
}
