/* An input is read before `init`, and forcing again after it. These checks find the programs in
 * which one would undo the other; see inputs.h. */
#include "runtime/io/input/inputs.h"
#include "stencils/access.h"

/* What a statement does to some of a target's fields, or to its scalar. */
typedef struct use {
    bool reads, writes;
} use_t;

static bool has_any(const int_list_t *numbers, int first, int count)
{
    FOR_EACH (number, *numbers)
        if (*number >= first && *number < first + count)
            return true;
    return false;
}

static use_t use_of(program_t *program, const statement_t *statement, const input_target_t *target)
{
    arena_t scratch = {0};
    accesses_t all = statement_accesses(&scratch, &program->pool, statement);
    bool is_scalar = target->kind == TARGET_SCALAR;
    int first = target->stored.first, count = target->stored.count;
    use_t use = {has_any(is_scalar ? &all.scalars : &all.reads, first, count),
                 has_any(is_scalar ? &all.assigned : &all.writes, first, count)};
    arena_free(&scratch);
    return use;
}

static bool assigns_all(const program_t *program, const statement_t *statement)
{
    return statement->kind == STATEMENT_SCALAR || statement_assigns_all(program, statement);
}

typedef bool statement_test_t(const program_t *program, const statement_t *statement, use_t use);

/* The first statement that passes a test, among these and those within them; or NULL. */
static const statement_t *find_statement(program_t *program, const statement_list_t *statements,
                                         const input_target_t *target, statement_test_t *passes)
{
    FOR_EACH (statement, *statements) {
        if (passes(program, statement, use_of(program, statement, target)))
            return statement;
        const statement_list_t *inner[] = {&statement->prelude, &statement->body,
                                           &statement->otherwise};
        for (int n = 0; n < COUNT_OF(inner); n++) {
            const statement_t *found = find_statement(program, inner[n], target, passes);
            if (found)
                return found;
        }
    }
    return NULL;
}

/* ---- An input that `init` overwrites ---- */

static bool touches(const program_t *program, const statement_t *statement, use_t use)
{
    (void)program, (void)statement;
    return use.reads || use.writes;
}

/* The statement of `init` that assigns all of one component before any reads it, or NULL. */
static const statement_t *find_replacement(program_t *program, input_target_t target, int component)
{
    target.stored.first += component;
    target.stored.count = 1;
    const statement_list_t *init = &program->sections[SECTION_INIT];
    const statement_t *first = find_statement(program, init, &target, touches);
    FOR_EACH (statement, *init)
        if (statement == first && assigns_all(program, first) &&
            !use_of(program, first, &target).reads)
            return first;
    return NULL;
}

bool inputs_check_init(const inputs_t *inputs)
{
    FOR_EACH (each, inputs->list) {
        const input_t *input = *each;
        if (input->forcing || inputs->allow & SUNDOG_ALLOW_LOST_INPUT)
            continue;
        const statement_t *statement = NULL;
        for (int n = 0; n < input->target.stored.count && (statement || !n); n++)
            statement = find_replacement(inputs->program, input->target, n);
        if (statement)
            return fail_at(statement->at,
                           "`init` assigns all of '%s', so what is read from '%s' would be lost; "
                           "leave out one of them, or use --allow lost-input",
                           input->target.stored.name, input->collection.path);
    }
    return true;
}

/* ---- Forcing that overwrites `init` ---- */

/* Fields start at 0, so to assign that only says that they have no value yet. */
static bool assigns(const program_t *program, const statement_t *statement, use_t use)
{
    return use.writes && !(assigns_all(program, statement) && statement->value->op == OP_CONSTANT &&
                           statement->value->value == 0);
}

static bool converts(const program_t *program, const statement_t *statement, use_t use)
{
    return assigns(program, statement, use) && use.reads;
}

/* Forcing that starts later, or at a restart, is meant to take over from what `init` gave. Then
 * only a change that `init` makes to the first record is lost. */
bool inputs_check_forced_init(const inputs_t *inputs, bool restored)
{
    program_t *program = inputs->program;
    FOR_EACH (each, inputs->list) {
        const input_t *input = *each;
        if (!input->forcing || input->target.kind == TARGET_COLUMN ||
            inputs->allow & SUNDOG_ALLOW_FORCED_INIT)
            continue;
        bool takes_over = input->collection.pacing.after > 0 || restored;
        const statement_t *vain = find_statement(program, &program->sections[SECTION_INIT],
                                                 &input->target, takes_over ? converts : assigns);
        if (vain)
            return fail_at(vain->at,
                           "`init` assigns '%s', but the forcing from '%s' replaces that with its "
                           "records as they are; convert them in `step`, into another field, or "
                           "use --allow forced-init if the forcing is meant to win",
                           input->target.stored.name, input->collection.path);
    }
    return true;
}
