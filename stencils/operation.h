/* The operations of the language. One table gives their spelling and cost, and operation_apply
 * defines their arithmetic, both for the interpreter and for constant folding. */
#ifndef SUNDOG_STENCILS_OPERATION_H
#define SUNDOG_STENCILS_OPERATION_H

#include <stdbool.h>

typedef enum operation {
    /* Leaves. */
    OP_CONSTANT,
    OP_SCALAR,
    OP_INDEX,
    OP_READ,
    OP_INSIDE,
    /* The entry of its first operand, a read that is `looked_up`, whose number is the second,
     * truncated and clamped to the entries that exist. */
    OP_LOOKUP,
    /* The same among the levels of a box of columns, with i fastest and k slowest. The operands are
     * such reads of its first and last columns, and the number. Only the planner makes these. */
    OP_GATHER,
    /* Conversions: to the nearest f32, and to the value that an i32 would hold. The third occurs
     * only as written, and asks for f64 arithmetic. */
    OP_ROUND,
    OP_TRUNCATE,
    OP_WIDEN,
    /* Operators. */
    OP_NEGATE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_MODULO,
    OP_POWER,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_AND,
    OP_OR,
    OP_NOT,
    OP_SELECT,
    OP_MULTIPLY_ADD, /* a * b + c, rounded once */
    /* Functions. */
    OP_ISNAN,
    OP_ABS,
    OP_MIN,
    OP_MAX,
    OP_SQRT,
    OP_FLOOR,
    OP_CEIL,
    OP_NEAREST,
    OP_SIGN,
    OP_CLAMP,  /* only in the syntax tree */
    OP_RANDOM, /* a hash of its two operands, uniform in [0, 1); see language/lower/random.c */
    /* Those of device/maths.h. */
    OP_EXP,
    OP_LOG,
    OP_LOG10,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_ASIN,
    OP_ACOS,
    OP_ATAN,
    OP_ATAN2,
    OP_SINH,
    OP_COSH,
    OP_TANH,
    /* Those of device/special.h. */
    OP_HYPOT,
    OP_CBRT,
    OP_EXPM1,
    OP_LOG1P,
    OP_ASINH,
    OP_ACOSH,
    OP_ATANH,
    OP_ERF,
    OP_ERFC,
    OP_GAMMA,
    OP_LGAMMA,
    OP_COUNT
} operation_t;

typedef struct operation_info {
    const char *spelling; /* in the language */
    int arity;
    int cost;             /* roughly, in additions */
    const char *function; /* in stencils/device; NULL where C has an operator */
    bool has_single;      /* that function has a float version, named with a final f */
    bool logical;         /* it gives 0 or 1 */
} operation_info_t;

extern const operation_info_t operations[OP_COUNT];

/* Whether a program can call it by its spelling. */
static inline bool operation_is_function(int op)
{
    return (op >= OP_ROUND && op <= OP_WIDEN) || op >= OP_ISNAN;
}

/* The function that has this name in the language, or -1. */
int operation_named(const char *name);

/* Applies an operation that is no leaf, lookup or gather to `count` points. Operands past its arity
 * are not read. With `single` the operands are f32 values, and the result is rounded to f32. */
void operation_apply(operation_t op, bool single, int count, const double *const operands[3],
                     double *result);

#endif
