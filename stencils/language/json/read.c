/* Reading JSON, by printing it as text. Every string is checked for the role that it plays, so none
 * can add a token to the program. */
#include <math.h>
#include <string.h>

#include "stencils/language/json/printer.h"
#include "stencils/language/json/shapes.h"
#include "stencils/language/parser.h"

/* How tightly an expression binds. Those of chains lie between the first two. */
enum { BINDS_CHOICE = -1, BINDS_SIGN = PRECEDENCE_LEVELS, BINDS_POWER, BINDS_NAME };

/* ---- Expressions ---- */

static void print_value(printer_t *printer, const json_node_t *node, unsigned roles);

static bool is_sign(const json_t *array, size_t item, const char *sign)
{
    const char *found = json_string_value(json_array_get(array, item));
    return found && !strcmp(found, sign);
}

static int chain_precedence(const json_t *array, size_t item)
{
    const char *sign = json_string_value(json_array_get(array, item));
    return sign ? operator_precedence(sign) : -1;
}

static int binding_of(const json_t *value)
{
    size_t count = json_array_size(value);
    if (count == 2 || signbit(json_number_value(value)))
        return BINDS_SIGN;
    return count < 2                ? BINDS_NAME
           : is_sign(value, 1, "^") ? BINDS_POWER
                                    : chain_precedence(value, 1);
}

static void print_operand(printer_t *printer, json_node_t operand, int binding)
{
    bool brackets = binding_of(operand.value) < binding;
    text_add(printer->text, "%s", brackets ? "(" : "");
    print_value(printer, &operand, ROLE_EXPRESSION);
    text_add(printer->text, "%s", brackets ? ")" : "");
}

static void print_chain(printer_t *printer, const json_node_t *node)
{
    size_t count = json_array_size(node->value);
    int level = chain_precedence(node->value, 1);
    if (level < 0 || count % 2 == 0)
        printer_reject(
            printer, node,
            "expected operands and operators, as in [\"a\", \"+\", 1] or [\"-\", \"a\"]");
    print_operand(printer, item_of(node, 0), level + (level == operator_precedence("<")));
    for (size_t n = 1; n < count; n += 2) {
        json_node_t sign = item_of(node, n);
        if (chain_precedence(node->value, n) != level)
            printer_reject(printer, &sign,
                           "expected an operator of the same precedence as the first");
        print_joint(printer, json_string_value(sign.value));
        print_operand(printer, item_of(node, n + 1), level + 1);
    }
}

static void print_formula(printer_t *printer, const json_node_t *node)
{
    const json_t *array = node->value;
    size_t count = json_array_size(array);
    if (count == 1) {
        print_operand(printer, item_of(node, 0), BINDS_NAME + 1);
    } else if (count == 2 &&
               (is_sign(array, 0, "-") || is_sign(array, 0, "+") || is_sign(array, 0, "!"))) {
        text_add(printer->text, "%s", json_string_value(json_array_get(array, 0)));
        print_operand(printer, item_of(node, 1), BINDS_SIGN);
    } else if (count == 3 && is_sign(array, 1, "^")) {
        print_operand(printer, item_of(node, 0), BINDS_NAME);
        text_add(printer->text, "^");
        print_operand(printer, item_of(node, 2), BINDS_SIGN);
    } else if (count == 5 && is_sign(array, 1, "?") && is_sign(array, 3, ":")) {
        print_operand(printer, item_of(node, 0), BINDS_CHOICE + 1);
        print_joint(printer, "?");
        print_operand(printer, item_of(node, 2), BINDS_CHOICE);
        print_joint(printer, ":");
        print_operand(printer, item_of(node, 4), BINDS_CHOICE);
    } else {
        print_chain(printer, node);
    }
}

/* ---- Objects ---- */

static void print_list(printer_t *printer, const json_node_t *node, const member_t *member)
{
    printer_require_array(printer, node);
    if (!json_array_size(node->value) && !(member->manner & MAY_BE_EMPTY))
        printer_reject(printer, node, "expected at least one item");
    for (size_t n = 0; n < json_array_size(node->value); n++) {
        json_node_t item = item_of(node, n);
        if (n)
            print_joint(printer, member->manner & CHAINED ? "->" : ",");
        print_value(printer, &item, member->roles);
    }
}

/* The `last` line is the value of a func; other blocks have none. */
static void print_block(printer_t *printer, const json_node_t *node, unsigned roles,
                        const json_node_t *last)
{
    printer_require_array(printer, node);
    text_add(printer->text, " {");
    printer->text->depth++;
    for (size_t n = 0; n < json_array_size(node->value); n++) {
        json_node_t item = item_of(node, n);
        printer_start_line(printer, printer->text->depth);
        print_value(printer, &item, roles);
    }
    if (last) {
        printer_start_line(printer, printer->text->depth);
        print_value(printer, last, ROLE_EXPRESSION);
    }
    printer_start_line(printer, --printer->text->depth);
    text_add(printer->text, "}");
}

static void print_member(printer_t *printer, const json_node_t *object, const member_t *member)
{
    json_node_t node = member_of(object, member->name);
    if (!node.value && !(member->manner & OPTIONAL))
        printer_reject(printer, object, "this object lacks the member \"%s\"", member->name);
    if (!node.value || (member->roles & ROLE_FLAG && json_is_false(node.value)) ||
        (member->manner & FUNC_VALUE && json_object_get(object->value, member[-1].name)))
        return;
    text_add(printer->text, "%s", member->before);
    if (member->manner & BLOCK && member[1].manner & FUNC_VALUE) {
        json_node_t value = member_of(object, member[1].name);
        print_block(printer, &node, member->roles, &value);
    } else if (member->manner & BLOCK) {
        print_block(printer, &node, member->roles, NULL);
    } else if (member->manner & (LISTED | CHAINED)) {
        print_list(printer, &node, member);
    } else if (member->manner & OPERAND) {
        print_operand(printer, node, BINDS_NAME);
    } else {
        print_value(printer, &node, member->roles);
    }
    text_add(printer->text, "%s", member->after);
}

static const shape_t *shape_of(printer_t *printer, const json_node_t *node, unsigned roles)
{
    json_node_t kind = member_of(node, "kind");
    if (!kind.value)
        printer_reject(printer, node, "this object lacks the member \"kind\"");
    const shape_t *shape = shape_find(printer_string(printer, &kind));
    if (!shape || !(shape->roles & roles) ||
        (roles == ROLE_DEFINITION && strcmp(shape->word, printer->word) != 0))
        printer_reject(printer, node, "expected %s, but this is of the kind %s",
                       roles_in_words(roles),
                       printer_quote(printer, json_string_value(kind.value)));
    const char *names[3 + MOST_MEMBERS] = {"kind", "at", "comment"};
    int count = shape->roles & (ROLE_STATEMENT | ROLE_DECLARATION) ? 3 : 1;
    for (const member_t *member = shape->members; member->before; member++)
        if (member->name)
            names[count++] = member->name;
    printer_require_members(printer, node, names, count);
    return shape;
}

static void print_object(printer_t *printer, const json_node_t *node, unsigned roles)
{
    const shape_t *shape = shape_of(printer, node, roles);
    location_t outer = printer_place(printer);
    json_node_t at = member_of(node, "at");
    if (roles != ROLE_IF)
        print_comment(printer, node);
    if (at.value)
        printer_set_place(printer, printer_read_place(printer, &at));
    if (shape->roles & ROLE_DEFINITION)
        printer->word = shape->word;
    text_add(printer->text, "%s", roles == ROLE_DEFINITION ? "" : shape->word);
    for (const member_t *member = shape->members; member->before; member++) {
        if (member->name)
            print_member(printer, node, member);
        else
            text_add(printer->text, "%s", member->before);
    }
    if (at.value)
        printer_set_place(printer, outer);
}

static void print_string(printer_t *printer, const json_node_t *node, unsigned roles)
{
    const char *string = json_string_value(node->value);
    if (roles & ROLE_TEXT && strpbrk(string, "\"\r\n"))
        printer_reject(printer, node, "a text cannot hold a double quote or the end of a line");
    if (roles & ROLE_NAME && (!name_is_valid(string) || name_is_reserved(string)))
        printer_reject(
            printer, node,
            "%s is no name. A name has up to %d letters, digits and underscores, does not start "
            "with a digit, and is no reserved word",
            printer_quote(printer, string), LIMIT_NAME_LENGTH);
    text_add(printer->text, roles & ROLE_TEXT ? "\"%s\"" : "%s", string);
}

static void print_value(printer_t *printer, const json_node_t *node, unsigned roles)
{
    const json_t *value = node->value;
    if (json_is_object(value))
        print_object(printer, node, roles);
    else if (json_is_string(value) && roles & (ROLE_NAME | ROLE_TEXT))
        print_string(printer, node, roles);
    else if (json_is_array(value) && roles & ROLE_FORMULA)
        print_formula(printer, node);
    else if (json_is_number(value) && roles & ROLE_FORMULA)
        text_add(printer->text, "%s",
                 number_in_words(printer->text->arena, json_number_value(value), false));
    else if (!json_is_true(value) || !(roles & ROLE_FLAG))
        printer_reject(printer, node, "expected %s", roles_in_words(roles));
}

/* ---- The whole program ---- */

static void check_format(printer_t *printer, const json_node_t *root)
{
    static const char *const members[] = {"format", "version", "declarations", "comment",
                                          "$schema"};
    const char *format = json_string_value(json_object_get(root->value, "format"));
    if (!format || strcmp(format, JSON_FORMAT_NAME) != 0)
        printer_reject(printer, root,
                       "this JSON is no program, as it lacks \"format\": \"" JSON_FORMAT_NAME "\"");
    json_node_t version = member_of(root, "version");
    if (json_number_value(version.value) != JSON_FORMAT_VERSION)
        printer_reject(printer, &version,
                       "this Sundog reads version %d of the format, and no other",
                       JSON_FORMAT_VERSION);
    printer_require_members(printer, root, members, COUNT_OF(members));
}

static bool takes_lines(const json_t *declaration)
{
    return json_object_get(declaration, "body") || json_object_get(declaration, "lets");
}

static bool print_program(printer_t *printer, const json_node_t *root)
{
    if (setjmp(printer->escape))
        return false;
    check_format(printer, root);
    printer_set_place(printer, (location_t){0});
    print_comment(printer, root);
    json_node_t declarations = member_of(root, "declarations");
    printer_require_array(printer, &declarations);
    for (size_t n = 0; n < json_array_size(declarations.value); n++) {
        json_node_t item = item_of(&declarations, n);
        bool apart = !n || takes_lines(item.value) || json_object_get(item.value, "comment") ||
                     takes_lines(json_array_get(declarations.value, n - 1));
        if (apart && printer->text->length)
            printer_start_line(printer, 0);
        print_value(printer, &item, ROLE_DECLARATION);
        printer_start_line(printer, 0);
    }
    return true;
}

bool json_read(const source_t *json, text_t *text, arena_t *arena, place_list_t *places)
{
    json_error_t error;
    json_node_t root = {
        .value = json_loads(json->text, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &error)};
    if (!root.value)
        return fail_at((location_t){json, max_int(error.line, 1), max_int(error.position - 1, 0)},
                       "this is not valid JSON: %s",
                       visible_copy(text->arena, error.text, strlen(error.text)));
    printer_t printer = {json, text, .arena = arena, .places = places};
    bool printed = print_program(&printer, &root);
    json_decref(root.value);
    return printed;
}
