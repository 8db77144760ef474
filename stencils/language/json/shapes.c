#include "stencils/language/json/shapes.h"

#include <string.h>

#include "support/arena.h"

/* clang-format off */
#define MEMBER(before_, name_, roles_, manner_, after_) {before_, name_, roles_, manner_, after_}
#define TEXT(before) MEMBER(before, NULL, 0, 0, "")
#define NAME(before, name) MEMBER(before, name, ROLE_NAME, 0, "")
#define VALUE(before, name) MEMBER(before, name, ROLE_EXPRESSION, 0, "")
#define MAYBE(before, name, roles) MEMBER(before, name, roles, OPTIONAL, "")
#define ITEMS(before, name, roles) MEMBER(before, name, roles, LISTED, "")
#define MAYBE_ITEMS(before, name, roles) MEMBER(before, name, roles, LISTED | OPTIONAL, "")
#define ARGUMENTS(name, roles, manner) MEMBER("(", name, roles, LISTED | MAY_BE_EMPTY | (manner), ")")
#define BODY MEMBER("", "body", ROLE_STATEMENT, BLOCK, "")
#define MORE MAYBE_ITEMS(", ", "more", ROLE_DEFINITION)
#define FIELDS ITEMS("", "fields", ROLE_NAME | ROLE_SHAPE), MAYBE(" like ", "like", COMPONENTS), \
    MAYBE(": ", "type", ROLE_NAME)
#define SIDES MAYBE_ITEMS(" on ", "sides", ROLE_NAME | ROLE_SLICE)

enum { COMPONENTS = ROLE_NAME | ROLE_READ, ANYWHERE = ROLE_STATEMENT | ROLE_DECLARATION };

const shape_t SHAPES[] = {
    /* Parts. */
    {"call", ROLE_CALL, "", {NAME("", "name"), ARGUMENTS("arguments", ROLE_EXPRESSION, 0)}},
    {"read", ROLE_READ, "", {MEMBER("", "value", ROLE_EXPRESSION, OPERAND, ""),
                             MEMBER("[", "subscripts", ROLE_EXPRESSION | ROLE_INDEX, LISTED, "]")}},
    {"index", ROLE_INDEX, "", {VALUE("", "axis"), VALUE("=", "value")}},
    {"at_index", ROLE_SLICE, "", {NAME("", "axis"), VALUE("[", "index"), TEXT("]")}},
    {"slice", ROLE_SLICE, "", {MEMBER("", "axis", ROLE_NAME, 0, "["), MAYBE("", "begin", ROLE_EXPRESSION), TEXT(":"),
                               MAYBE("", "end", ROLE_EXPRESSION),
                               MAYBE(":", "stride", ROLE_EXPRESSION | ROLE_FLAG), TEXT("]")}},
    {"face", ROLE_FACE, "face ", {NAME("", "axis")}},
    {"shape", ROLE_SHAPE, "", {NAME("", "name"), MEMBER("[", "axes", ROLE_NAME | ROLE_FACE, LISTED, "]")}},
    {"point", ROLE_POINT, "(", {MEMBER("", "name", ROLE_TEXT, OPTIONAL, ", "),
                                ITEMS("", "numbers", ROLE_EXPRESSION), TEXT(")")}},
    {"series", ROLE_SERIES, "", {NAME("", "name"), VALUE(" = ", "value")}},
    {"attribute", ROLE_ATTRIBUTE, "", {NAME("", "name"), MEMBER(" = ", "text", ROLE_TEXT, 0, "")}},
    {"per_step", ROLE_ATTRIBUTE, "per_step", {VALUE(" = ", "value")}},

    /* Statements. */
    {"assign", ROLE_STATEMENT, "", {NAME("", "target"), MEMBER("[", "indices", ROLE_INDEX, LISTED | OPTIONAL, "]"),
                                    VALUE(" = ", "value")}},
    {"let", ROLE_STATEMENT | ROLE_LET | ROLE_DEFINITION, "let ", {NAME("", "name"), VALUE(" = ", "value"), MORE}},
    {"temp", ROLE_STATEMENT, "temp ", {FIELDS, MAYBE(" = ", "value", ROLE_EXPRESSION)}},
    {"on", ROLE_STATEMENT, "on ", {ITEMS("", "region", ROLE_SLICE), BODY}},
    {"if", ROLE_STATEMENT | ROLE_IF, "if ", {VALUE("", "condition"), BODY,
                                             MEMBER(" else", "else", ROLE_STATEMENT, BLOCK | OPTIONAL, ""),
                                             MAYBE(" else ", "else_if", ROLE_IF)}},
    {"while", ROLE_STATEMENT, "while ", {VALUE("", "condition"), BODY}},
    {"repeat", ROLE_STATEMENT, "repeat ", {VALUE("", "count"), BODY}},
    {"forward", ROLE_STATEMENT, "forward", {BODY}},
    {"backward", ROLE_STATEMENT, "backward", {BODY}},
    {"for", ROLE_STATEMENT, "for ", {NAME("", "name"), VALUE(" in ", "begin"), VALUE(":", "end"),
                                     MAYBE(":", "stride", ROLE_EXPRESSION), BODY}},
    {"swap", ROLE_STATEMENT, "swap ", {ITEMS("", "fields", COMPONENTS)}},
    {"do", ROLE_STATEMENT, "", {NAME("", "stage"), ARGUMENTS("arguments", ROLE_EXPRESSION, OPTIONAL)}},
    {"at", ROLE_STATEMENT, "at ", {NAME("", "points"), BODY}},
    {"record", ROLE_STATEMENT, "record ", {ITEMS("", "series", ROLE_NAME | ROLE_SERIES)}},

    /* Both statements and declarations. */
    {"scalar", ANYWHERE | ROLE_DEFINITION, "scalar ", {NAME("", "name"), MAYBE(" = ", "value", ROLE_EXPRESSION), MORE}},
    {"require", ANYWHERE, "require ", {VALUE("", "condition"), MEMBER(", ", "message", ROLE_TEXT, 0, "")}},
    {"boundary", ANYWHERE, "boundary ", {ITEMS("", "fields", COMPONENTS), VALUE(": ", "rule"), SIDES}},
    {"homogeneous", ANYWHERE, "boundary ", {ITEMS("", "fields", COMPONENTS),
                                            MEMBER(": homogeneous ", "like", COMPONENTS, 0, ""), SIDES}},

    /* Declarations. */
    {"param", ROLE_DECLARATION | ROLE_DEFINITION, "param ", {NAME("", "name"), VALUE(" = ", "value"), MORE}},
    {"table", ROLE_DECLARATION | ROLE_DEFINITION, "param ", {NAME("", "name"), ITEMS(" = [", "entries", ROLE_EXPRESSION),
                                                             MAYBE(",", "last_comma", ROLE_FLAG), TEXT("]"), MORE}},
    {"axis", ROLE_DECLARATION | ROLE_DEFINITION, "axis ", {NAME("", "name"), VALUE(" = ", "size"), MORE}},
    {"grid", ROLE_DECLARATION, "grid ", {ITEMS("", "sizes", ROLE_EXPRESSION)}},
    {"periodic", ROLE_DECLARATION, "periodic ", {ITEMS("", "axes", ROLE_NAME)}},
    {"mesh", ROLE_DECLARATION, "mesh", {MAYBE(" ", "levels", ROLE_EXPRESSION)}},
    {"neighbours", ROLE_DECLARATION, "neighbours ", {NAME("", "name"), MEMBER(" = ", "path", ROLE_NAME, CHAINED, ""),
                                                     MAYBE(" with centre", "with_centre", ROLE_FLAG)}},
    {"field", ROLE_DECLARATION, "field ", {FIELDS}},
    {"mesh_field", ROLE_DECLARATION, "mesh field ", {FIELDS}},
    {"points", ROLE_DECLARATION, "points ", {NAME("", "name"), ARGUMENTS("columns", ROLE_NAME, OPTIONAL),
                                             ITEMS(" = ", "points", ROLE_POINT)}},
    {"point_file", ROLE_DECLARATION, "points ", {NAME("", "name"), ARGUMENTS("columns", ROLE_NAME, OPTIONAL),
                                                 MEMBER(" = ", "file", ROLE_TEXT, 0, "")}},
    {"describe", ROLE_DECLARATION, "describe ", {ITEMS("", "subjects", ROLE_NAME), ITEMS(": ", "attributes", ROLE_ATTRIBUTE)}},
    {"arithmetic", ROLE_DECLARATION, "arithmetic ", {NAME("", "mode")}},
    {"func", ROLE_DECLARATION, "func ", {NAME("", "name"), ARGUMENTS("arguments", ROLE_NAME, 0),
                                         MEMBER("", "lets", ROLE_LET, BLOCK | OPTIONAL, ""),
                                         MEMBER(" = ", "value", ROLE_EXPRESSION, FUNC_VALUE, "")}},
    {"stage", ROLE_DECLARATION, "stage ", {NAME("", "name"), ARGUMENTS("arguments", ROLE_NAME, OPTIONAL), BODY}},
    {"init", ROLE_DECLARATION, "init", {BODY}},
    {"step", ROLE_DECLARATION, "step", {BODY}},
    {"report", ROLE_DECLARATION, "report ", {NAME("", "name"), VALUE(" = ", "value"), MAYBE_ITEMS(" on ", "region", ROLE_SLICE)}},
    {"use", ROLE_DECLARATION, "use ", {MEMBER("", "file", ROLE_TEXT, 0, "")}},
    {0}};
/* clang-format on */

const shape_t *shape_find(const char *kind)
{
    for (const shape_t *shape = SHAPES; shape->kind; shape++)
        if (!strcmp(kind, shape->kind))
            return shape;
    return NULL;
}

const char *roles_in_words(unsigned roles)
{
    static const struct {
        unsigned role;
        const char *words;
    } names[] = {{ROLE_FORMULA, "an expression"},
                 {ROLE_TEXT, "a string"},
                 {ROLE_FLAG, "true or false"},
                 {ROLE_READ, "a name or a \"read\""},
                 {ROLE_INDEX, "an \"index\""},
                 {ROLE_SLICE, "a \"slice\" or an \"at_index\""},
                 {ROLE_FACE, "a name or a \"face\""},
                 {ROLE_SHAPE, "a name or a \"shape\""},
                 {ROLE_POINT, "a \"point\""},
                 {ROLE_SERIES, "a name or a \"series\""},
                 {ROLE_ATTRIBUTE, "an \"attribute\" or a \"per_step\""},
                 {ROLE_DEFINITION, "a definition of the same kind as the one around it"},
                 {ROLE_LET, "a \"let\""},
                 {ROLE_IF, "an \"if\""},
                 {ROLE_STATEMENT, "a statement"},
                 {ROLE_DECLARATION, "a declaration"}};
    for (int n = 0; n < COUNT_OF(names); n++)
        if (roles & names[n].role)
            return names[n].words;
    return "a name";
}
