#include "stencils/operation.h"

#include <string.h>

#include "stencils/device/basic.h"
#include "stencils/device/maths.h"

const operation_info_t operations[OP_COUNT] = {
    [OP_CONSTANT] = {"constant", .arity = 0, .cost = 0},
    [OP_SCALAR] = {"scalar", .arity = 0, .cost = 0},
    [OP_INDEX] = {"index", .arity = 0, .cost = 1},
    [OP_READ] = {"read", .arity = 0, .cost = 1},
    [OP_INSIDE] = {"inside", .arity = 0, .cost = 1, .logical = true},
    [OP_LOOKUP] = {"lookup", .arity = 2, .cost = 8},
    [OP_GATHER] = {"gather", .arity = 3, .cost = 8},
    [OP_ROUND] = {"f32", .arity = 1, .cost = 1},
    [OP_TRUNCATE] = {"i32", .arity = 1, .cost = 4, .function = "sd_truncate"},
    [OP_WIDEN] = {"f64", .arity = 1},
    [OP_NEGATE] = {"-", .arity = 1, .cost = 1},
    [OP_ADD] = {"+", .arity = 2, .cost = 1},
    [OP_SUBTRACT] = {"-", .arity = 2, .cost = 1},
    [OP_MULTIPLY] = {"*", .arity = 2, .cost = 1},
    [OP_DIVIDE] = {"/", .arity = 2, .cost = 10},
    [OP_MODULO] = {"%", .arity = 2, .cost = 24, .function = "sd_mod"},
    [OP_POWER] = {"^", .arity = 2, .cost = 120, .function = "sd_pow"},
    [OP_LESS] = {"<", .arity = 2, .cost = 1, .logical = true},
    [OP_LESS_EQUAL] = {"<=", .arity = 2, .cost = 1, .logical = true},
    [OP_GREATER] = {">", .arity = 2, .cost = 1, .logical = true},
    [OP_GREATER_EQUAL] = {">=", .arity = 2, .cost = 1, .logical = true},
    [OP_EQUAL] = {"==", .arity = 2, .cost = 1, .logical = true},
    [OP_NOT_EQUAL] = {"!=", .arity = 2, .cost = 1, .logical = true},
    [OP_AND] = {"&&", .arity = 2, .cost = 1, .logical = true},
    [OP_OR] = {"||", .arity = 2, .cost = 1, .logical = true},
    [OP_NOT] = {"!", .arity = 1, .cost = 1, .logical = true},
    [OP_SELECT] = {"?:", .arity = 3, .cost = 1},
    [OP_MULTIPLY_ADD] = {"fma", .arity = 3, .cost = 1, .function = "sd_fma", .has_single = true},
    [OP_ISNAN] = {"isnan", .arity = 1, .cost = 1, .logical = true},
    [OP_ABS] = {"abs", .arity = 1, .cost = 1, .function = "sd_abs", .has_single = true},
    [OP_MIN] = {"min", .arity = 2, .cost = 3, .function = "sd_min", .has_single = true},
    [OP_MAX] = {"max", .arity = 2, .cost = 3, .function = "sd_max", .has_single = true},
    [OP_SQRT] = {"sqrt", .arity = 1, .cost = 14, .function = "sd_sqrt", .has_single = true},
    [OP_FLOOR] = {"floor", .arity = 1, .cost = 1, .function = "sd_floor", .has_single = true},
    [OP_CEIL] = {"ceil", .arity = 1, .cost = 1, .function = "sd_ceil", .has_single = true},
    [OP_NEAREST] = {"round", .arity = 1, .cost = 4, .function = "sd_round"},
    [OP_SIGN] = {"sign", .arity = 2, .cost = 3, .function = "sd_sign"},
    [OP_CLAMP] = {"clamp", .arity = 3},
    [OP_RANDOM] = {"random", .arity = 2, .cost = 20, .function = "sd_random"},
    [OP_EXP] = {"exp", .arity = 1, .cost = 35, .function = "sd_exp"},
    [OP_LOG] = {"log", .arity = 1, .cost = 50, .function = "sd_log"},
    [OP_LOG10] = {"log10", .arity = 1, .cost = 60, .function = "sd_log10"},
    [OP_SIN] = {"sin", .arity = 1, .cost = 80, .function = "sd_sin"},
    [OP_COS] = {"cos", .arity = 1, .cost = 80, .function = "sd_cos"},
    [OP_TAN] = {"tan", .arity = 1, .cost = 100, .function = "sd_tan"},
    [OP_ASIN] = {"asin", .arity = 1, .cost = 80, .function = "sd_asin"},
    [OP_ACOS] = {"acos", .arity = 1, .cost = 80, .function = "sd_acos"},
    [OP_ATAN] = {"atan", .arity = 1, .cost = 70, .function = "sd_atan"},
    [OP_ATAN2] = {"atan2", .arity = 2, .cost = 80, .function = "sd_atan2"},
    [OP_SINH] = {"sinh", .arity = 1, .cost = 60, .function = "sd_sinh"},
    [OP_COSH] = {"cosh", .arity = 1, .cost = 60, .function = "sd_cosh"},
    [OP_TANH] = {"tanh", .arity = 1, .cost = 60, .function = "sd_tanh"},
    [OP_HYPOT] = {"hypot", .arity = 2, .cost = 60, .function = "sd_hypot"},
    [OP_CBRT] = {"cbrt", .arity = 1, .cost = 130, .function = "sd_cbrt"},
    [OP_EXPM1] = {"expm1", .arity = 1, .cost = 60, .function = "sd_expm1"},
    [OP_LOG1P] = {"log1p", .arity = 1, .cost = 130, .function = "sd_log1p"},
    [OP_ASINH] = {"asinh", .arity = 1, .cost = 180, .function = "sd_asinh"},
    [OP_ACOSH] = {"acosh", .arity = 1, .cost = 180, .function = "sd_acosh"},
    [OP_ATANH] = {"atanh", .arity = 1, .cost = 160, .function = "sd_atanh"},
    [OP_ERF] = {"erf", .arity = 1, .cost = 200, .function = "sd_erf"},
    [OP_ERFC] = {"erfc", .arity = 1, .cost = 200, .function = "sd_erfc"},
    [OP_GAMMA] = {"gamma", .arity = 1, .cost = 600, .function = "sd_gamma"},
    [OP_LGAMMA] = {"lgamma", .arity = 1, .cost = 550, .function = "sd_lgamma"},
};

int operation_named(const char *name)
{
    for (int op = 0; op < OP_COUNT; op++)
        if (operation_is_function(op) && !strcmp(name, operations[op].spelling))
            return op;
    return -1;
}

#define EACH_POINT(formula)                                                                        \
    for (int n = 0; n < count; n++)                                                                \
        result[n] = (formula);                                                                     \
    break

static void apply_transcendental(operation_t op, int count, const double *a, const double *b,
                                 double *result)
{
    switch (op) {
    case OP_EXP: EACH_POINT(sd_exp(a[n]));
    case OP_LOG: EACH_POINT(sd_log(a[n]));
    case OP_LOG10: EACH_POINT(sd_log10(a[n]));
    case OP_SIN: EACH_POINT(sd_sin(a[n]));
    case OP_COS: EACH_POINT(sd_cos(a[n]));
    case OP_TAN: EACH_POINT(sd_tan(a[n]));
    case OP_ASIN: EACH_POINT(sd_asin(a[n]));
    case OP_ACOS: EACH_POINT(sd_acos(a[n]));
    case OP_ATAN: EACH_POINT(sd_atan(a[n]));
    case OP_ATAN2: EACH_POINT(sd_atan2(a[n], b[n]));
    case OP_SINH: EACH_POINT(sd_sinh(a[n]));
    case OP_COSH: EACH_POINT(sd_cosh(a[n]));
    case OP_TANH: EACH_POINT(sd_tanh(a[n]));
    case OP_HYPOT: EACH_POINT(sd_hypot(a[n], b[n]));
    case OP_CBRT: EACH_POINT(sd_cbrt(a[n]));
    case OP_EXPM1: EACH_POINT(sd_expm1(a[n]));
    case OP_LOG1P: EACH_POINT(sd_log1p(a[n]));
    case OP_ASINH: EACH_POINT(sd_asinh(a[n]));
    case OP_ACOSH: EACH_POINT(sd_acosh(a[n]));
    case OP_ATANH: EACH_POINT(sd_atanh(a[n]));
    case OP_ERF: EACH_POINT(sd_erf(a[n]));
    case OP_ERFC: EACH_POINT(sd_erfc(a[n]));
    case OP_GAMMA: EACH_POINT(sd_gamma(a[n]));
    case OP_LGAMMA: EACH_POINT(sd_lgamma(a[n]));
    default: break;
    }
}

/* For + - * / and sqrt, rounding the f64 result to f32 gives the bits of f32 arithmetic, since f64
 * has more than twice the digits. The other functions are defined that way on every device. */
void operation_apply(operation_t op, bool single, int count, const double *const operands[3],
                     double *result)
{
    const double *a = operands[0], *b = operands[1], *c = operands[2];
    switch (op) {
    case OP_ROUND: EACH_POINT((float)a[n]);
    case OP_TRUNCATE: EACH_POINT(sd_truncate(a[n]));
    case OP_WIDEN: EACH_POINT(a[n]);
    case OP_NEGATE: EACH_POINT(-a[n]);
    case OP_ADD: EACH_POINT(a[n] + b[n]);
    case OP_SUBTRACT: EACH_POINT(a[n] - b[n]);
    case OP_MULTIPLY: EACH_POINT(a[n] * b[n]);
    case OP_DIVIDE: EACH_POINT(a[n] / b[n]);
    case OP_MODULO: EACH_POINT(sd_mod(a[n], b[n]));
    case OP_POWER: EACH_POINT(sd_pow(a[n], b[n]));
    case OP_LESS: EACH_POINT(a[n] < b[n]);
    case OP_LESS_EQUAL: EACH_POINT(a[n] <= b[n]);
    case OP_GREATER: EACH_POINT(a[n] > b[n]);
    case OP_GREATER_EQUAL: EACH_POINT(a[n] >= b[n]);
    case OP_EQUAL: EACH_POINT(a[n] == b[n]);
    case OP_NOT_EQUAL: EACH_POINT(a[n] != b[n]);
    case OP_AND: EACH_POINT(a[n] != 0 && b[n] != 0);
    case OP_OR: EACH_POINT(a[n] != 0 || b[n] != 0);
    case OP_NOT: EACH_POINT(a[n] == 0);
    case OP_SELECT: EACH_POINT(a[n] != 0 ? b[n] : c[n]);
    case OP_MULTIPLY_ADD:
        EACH_POINT(single ? sd_fmaf((float)a[n], (float)b[n], (float)c[n])
                          : sd_fma(a[n], b[n], c[n]));
    case OP_ISNAN: EACH_POINT(__builtin_isnan(a[n]) != 0);
    case OP_ABS: EACH_POINT(sd_abs(a[n]));
    case OP_MIN: EACH_POINT(sd_min(a[n], b[n]));
    case OP_MAX: EACH_POINT(sd_max(a[n], b[n]));
    case OP_SQRT: EACH_POINT(sd_sqrt(a[n]));
    case OP_FLOOR: EACH_POINT(sd_floor(a[n]));
    case OP_CEIL: EACH_POINT(sd_ceil(a[n]));
    case OP_NEAREST: EACH_POINT(sd_round(a[n]));
    case OP_SIGN: EACH_POINT(sd_sign(a[n], b[n]));
    case OP_RANDOM: EACH_POINT(sd_random(a[n], b[n]));
    default: apply_transcendental(op, count, a, b, result); break;
    }
    if (single)
        for (int n = 0; n < count; n++)
            result[n] = (float)result[n];
}
