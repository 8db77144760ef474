#include "stencils/generator/terms.h"

#include <math.h>

#include "stencils/gather.h"

c_type_t term_type(const generator_t *generator, const expr_t *expr)
{
    return (c_type_t){operations[expr->op].logical ? AS_TRUTH
                      : expr->single               ? AS_FLOAT
                                                   : AS_DOUBLE,
                      axes_have(expr->axes, generator->lane_axis)};
}

const char *type_code(c_type_t type)
{
    static const char *const names[2][3] = {{"double", "float", "sd_truth"},
                                            {"sd_doubles", "sd_floats", "sd_mask"}};
    return names[type.vector][type.kind];
}

static bool is_constant(const piece_t *piece)
{
    return piece->expr && piece->expr->op == OP_CONSTANT;
}

const char *term_convert(const generator_t *generator, const piece_t *piece, c_type_t type)
{
    /* By whether it is a vector, its kind, and the kind that is wanted. */
    static const char *const forms[2][3][3] = {{{"%s", "(float)%s", "(%s != 0)"},
                                                {"(double)%s", "%s", "(%s != 0)"},
                                                {"sd_one_if(%s)", "(float)sd_one_if(%s)", "%s"}},
                                               {{"%s", "sd_narrow(%s)", "SD_MASK(%s != 0)"},
                                                {"sd_widen(%s)", "%s", "sd_mask_of(%s != 0)"},
                                                {"sd_number(%s)", "sd_numberf(%s)", "%s"}}};
    static const char *const spreads[] = {"sd_all(%s)", "sd_allf(%s)", "sd_all_truth(%s)"};
    const char *code;
    if (!is_constant(piece))
        code = FORMAT(forms[piece->type.vector][piece->type.kind][type.kind],
                      piece->compound ? FORMAT("(%s)", piece->code) : piece->code);
    else if (type.kind == AS_TRUTH)
        code = piece->expr->value != 0 ? "1" : "0";
    else
        code = real_literal(generator, piece->expr->value, type.kind == AS_FLOAT);
    return type.vector && !piece->type.vector ? FORMAT(spreads[type.kind], code) : code;
}

static const char *inside_code(const generator_t *generator, const expr_t *test, bool vector)
{
    if (test->path)
        return FORMAT("(%s >= 0)", element_index(generator, test->path));
    const char *index = generator->back_end->index_leaf(generator, test, vector);
    range_t range = test->range;
    bool fixed = !axes_have(generator->pool->domain->resizable, test->symbol);
    const char *begin = test_bound(generator, test, SIDE_LOW);
    const char *code = fixed && range_count(range) == 1
                           ? FORMAT("%s == %s", index, begin)
                           : FORMAT("(%s >= %s) & (%s < %s)", index, begin, index,
                                    test_bound(generator, test, SIDE_HIGH));
    if (range.stride > 1)
        code = FORMAT("%s & (%s %% %d == %s)", code, index, range.stride,
                      fixed ? FORMAT("%d", range.begin % range.stride)
                            : FORMAT("%s %% %d", begin, range.stride));
    return FORMAT(vector ? "sd_mask_of(%s)" : "(%s)", code);
}

static void render_read(const body_t *body, piece_t *piece)
{
    const generator_t *generator = body->generator;
    const expr_t *read = piece->expr;
    const char *element = value_element(generator, read->symbol, read);
    piece->type.kind = element[0] == 'f' ? AS_FLOAT : AS_DOUBLE;
    piece->code = body->loaded ? body->loaded(body, read) : NULL;
    if (piece->code)
        return;
    piece->code = element_code(generator, read, body->levels);
    if (!piece->type.vector)
        return;
    bool bounded = generator->rows.masked && !body->in_row && !is_column(generator, read->symbol);
    piece->code = FORMAT(bounded ? "sd_load_within_%s(&%s, within)" : "sd_load_%s(&%s)", element,
                         piece->code);
    if (element[0] == 'i')
        piece->code = FORMAT("sd_real(%s)", piece->code);
}

/* Those that have no float version give the same bits through double. */
static const char *call_code(const generator_t *generator, const piece_t *piece,
                             const piece_t *const operands[3])
{
    const operation_info_t *info = &operations[piece->expr->op];
    c_type_t type = piece->type;
    if (!info->has_single)
        type.kind = AS_DOUBLE;
    const char *arguments = term_convert(generator, operands[0], type);
    for (int n = 1; n < info->arity; n++)
        arguments = FORMAT("%s, %s", arguments, term_convert(generator, operands[n], type));
    piece_t result = {.type = type};
    result.code = FORMAT("%s%s%s(%s)", info->function, type.kind == AS_FLOAT ? "f" : "",
                         type.vector ? "_lanes" : "", arguments);
    return term_convert(generator, &result, piece->type);
}

/* A lookup is a gather from one column. */
static const char *lookup_code(const body_t *body, const piece_t *piece, const piece_t *index)
{
    const generator_t *generator = body->generator;
    const expr_t *read = piece->expr->operands[0];
    const char *first = element_code(generator, read, body->levels);
    int wide = gather_span(piece->expr, AXIS_I), deep = gather_span(piece->expr, AXIS_J);
    int levels = field_entries(generator->pool->domain, &generator->fields[read->symbol]);
    piece_t found = {.type = {AS_DOUBLE, piece->type.vector}};
    const char *place =
        FORMAT("%s, %d, %d, %d, %s, %s", term_convert(generator, index, found.type), wide, deep,
               levels, deep > 1 ? stride_code(generator, read->symbol, AXIS_J) : "0",
               stride_code(generator, read->symbol, AXIS_K));
    if (found.type.vector)
        found.code =
            FORMAT(generator->rows.masked ? "sd_gather_within_%s(&%s, sd_places(%s), %d, within)"
                                          : "sd_gather_%s(&%s, sd_places(%s), %d)",
                   element_name(generator, read->symbol), first, place,
                   axes_have(read->axes, generator->lane_axis));
    else
        found.code = FORMAT("(double)(&%s)[sd_place(%s)]", first, place);
    return term_convert(generator, &found, piece->type);
}

/* In arithmetic C spreads a scalar over a vector by itself. */
static const char *operand_code(const generator_t *generator, const piece_t *operand, c_type_t type)
{
    type.vector = operand->type.vector;
    return term_convert(generator, operand, type);
}

static const char *division_code(const body_t *body, c_type_t type,
                                 const piece_t *const operands[3], bool roughly)
{
    const generator_t *generator = body->generator;
    const char *a = operand_code(generator, operands[0], type),
               *b = operand_code(generator, operands[1], type);
    int exponent = 0;
    double divisor = is_constant(operands[1]) ? operands[1]->expr->value : NAN;
    bool exact = fabs(frexp(divisor, &exponent)) == 0.5;
    bool known = isnormal(divisor) && exponent > -100 && exponent < 100;
    const char *reciprocal = real_literal(generator, 1 / divisor, type.kind == AS_FLOAT);
    if (known && (exact || roughly))
        return FORMAT("%s * %s", a, reciprocal);
    bool defers = body->quick_division;
    if (!defers && !(generator->target.gpu && kernel_is_sweep(generator->kernel)))
        return FORMAT("%s / %s", a, b);

    return FORMAT("%s%s%s(%s, %s%s%s)", defers ? "sd_quotient" : "sd_divide", known ? "_by" : "",
                  type.kind == AS_FLOAT ? "f" : "", a, b, known ? FORMAT(", %s", reciprocal) : "",
                  defers ? ", &unusual" : "");
}

/* In f32 too it goes through doubles. */
static const char *quick_modulo_code(const body_t *body, const piece_t *piece,
                                     const piece_t *const operands[3])
{
    const generator_t *generator = body->generator;
    piece_t rest = {.type.kind = AS_DOUBLE};
    rest.code = FORMAT("sd_remainder(%s, %s, %s, &unusual)",
                       term_convert(generator, operands[0], rest.type),
                       term_convert(generator, operands[1], rest.type),
                       division_code(body, rest.type, operands, false));
    return term_convert(generator, &rest, piece->type);
}

static const char *select_code(const generator_t *generator, c_type_t type,
                               const piece_t *const operands[3])
{
    bool blends = operands[0]->type.vector;
    const char *test = term_convert(generator, operands[0], (c_type_t){AS_TRUTH, blends});
    const char *yes = term_convert(generator, operands[1], type),
               *no = term_convert(generator, operands[2], type);
    if (blends)
        return FORMAT("sd_choose%s(%s, %s, %s)", type.kind == AS_FLOAT ? "f" : "", test, yes, no);
    return FORMAT("%s ? %s : %s", test, yes, no);
}

static const char *comparison_code(const generator_t *generator, const piece_t *piece,
                                   const piece_t *const operands[3])
{
    operation_t op = piece->expr->op;
    c_type_t real = {piece->expr->single ? AS_FLOAT : AS_DOUBLE, false};
    const char *a = operand_code(generator, operands[0], real);
    const char *b = op == OP_ISNAN ? a : operand_code(generator, operands[1], real);
    const char *form = !piece->type.vector   ? "%s %s %s"
                       : piece->expr->single ? "sd_mask_of(%s %s %s)"
                                             : "SD_MASK(%s %s %s)";
    return FORMAT(form, a, op == OP_ISNAN ? "!=" : operations[op].spelling, b);
}

static const char *operator_code(const body_t *body, const piece_t *piece,
                                 const piece_t *const operands[3])
{
    const generator_t *generator = body->generator;
    operation_t op = piece->expr->op;
    c_type_t type = piece->type;
    switch (op) {
    case OP_ROUND: return term_convert(generator, operands[0], type);
    case OP_NEGATE: return FORMAT("-%s", term_convert(generator, operands[0], type));
    case OP_NOT:
        return FORMAT(type.vector ? "~%s" : "!%s", term_convert(generator, operands[0], type));
    case OP_AND:
    case OP_OR:
        /* & and | take no branch. */
        return FORMAT("%s %c %s", term_convert(generator, operands[0], type),
                      op == OP_AND ? '&' : '|', term_convert(generator, operands[1], type));
    case OP_SELECT: return select_code(generator, type, operands);
    case OP_DIVIDE: return division_code(body, type, operands, generator->target.fast_math);
    default:
        if (type.kind == AS_TRUTH)
            return comparison_code(generator, piece, operands);
        return FORMAT("%s %s %s", operand_code(generator, operands[0], type),
                      operations[op].spelling, operand_code(generator, operands[1], type));
    }
}

piece_t term_render(const body_t *body, const expr_t *expr, const piece_t *const operands[3])
{
    const generator_t *generator = body->generator;
    piece_t piece = {.expr = expr, .type = term_type(generator, expr)};
    if (expr->op == OP_READ) {
        render_read(body, &piece);
    } else if (expr->op == OP_SCALAR) {
        piece.code = expr->symbol < 0
                         ? FORMAT("scalars[%d]", stored_scalar(expr->symbol))
                         : FORMAT(body->is_scalar_code ? "given%d" : "uniform%d", expr->symbol);
        piece.type.kind = AS_DOUBLE;
    } else if (expr->op == OP_INDEX) {
        const char *index = generator->back_end->index_leaf(generator, expr, piece.type.vector);
        piece.code = FORMAT(piece.type.vector ? "sd_real(%s)" : "(double)%s", index);
    } else if (expr->op == OP_INSIDE) {
        piece.code = inside_code(generator, expr, piece.type.vector);
    } else if (expr->op == OP_LOOKUP || expr->op == OP_GATHER) {
        piece.code = lookup_code(body, &piece, operands[operations[expr->op].arity - 1]);
    } else if (expr->op == OP_TRUNCATE && operands[0]->type.kind == AS_TRUTH) {
        piece.code = term_convert(generator, operands[0], piece.type);
    } else if (expr->op == OP_MODULO && body->quick_division) {
        piece.code = quick_modulo_code(body, &piece, operands);
    } else if (operations[expr->op].function) {
        piece.code = call_code(generator, &piece, operands);
    } else if (expr->op != OP_CONSTANT) { /* term_convert writes those */
        piece.code = operator_code(body, &piece, operands);
        piece.compound = true;
    }
    return piece;
}
