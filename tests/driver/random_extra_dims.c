/* Random programs with extra dimensions, computed indices and computed bounds, and with the generic
 * forms of the language. They all have the same names, and are drawn from a grammar in which <x>
 * stands for any form of the rule x. */
#include "tests/driver/random_writer.h"

enum { MOST_FORMS = 20, DEEPEST = 3 };

typedef struct rule {
    char name;
    int leaves; /* the first so many forms end the nesting */
    const char *forms[MOST_FORMS];
} rule_t;

/* A sweep writes only r, u, top, flat and its temps, and reads those in its own column. */
static const rule_t RULES[] = {
    {'i', 1, {"i"}},
    {'j', 1, {"j"}},
    {'A', 1, {"i, j"}},
    {'E', 1, {"i+1"}},
    {'t', 4, {"f64", "f64", "f32", "i32"}},
    {'y', 3, {"f64", "f64", "f32"}},
    {'b', 5, {"0", "1.3", "clamp", "mirror", "-mirror"}},
    {'o', 4, {"sum", "sum", "minval", "maxval"}},
    {'s', 6, {"i+1", "j-1", "k-1", "k+1", "i-1, k+2", "k=1"}},

    /* Values: without k and g; without g; without k; and with all axes. */
    {'F',
     6,
     {"flat", "depth", "t[k=-1]", "s", "0.3 * <i>", "top[g=1]", "squash(<F> - <F>)", "<o>(<H>, g)",
      "(<X>)"}},
    {'P',
     8,
     {"t", "u", "u[k-1]", "t[<s>]", "q[g=2]", "r[g=-1]", "0.7 * k", "flat", "squash(<P> * <P>)",
      "0.1 * <o>(<G>, g)", "0.1 * sum(w * <G>, g)", "<F>", "(<X>)", "(<P> > <P> ? <P> : 0.5)"}},
    {'H', 4, {"top", "w", "cos(g)", "q[k=0]", "squash(<H> + <F>)", "0.1 * sum(pair * <H>, b)"}},
    {'G',
     10,
     {"q", "q", "r", "r[k-1]", "r[k+1]", "q[<s>]", "profile", "top", "0.1 * g", "t",
      "squash(<G> - <G>)", "<G> / (2 + <G>^2)", "<P>", "<H>", "(<G> > <P> ? <G> : g % 3)",
      "(<Y>)"}},

    /* Computed indices, and reads at them: without k and g, and with them. */
    {'n', 5, {"depth", "depth - 1", "<i>", "4 * t[k=0]", "s + <j>", "5 * <F>"}},
    {'X',
     5,
     {"t[k=<n>]", "table[e=<n>]", "t[<E>, k=<n>]", "(t * k - z)[k=<n>]", "z[k=<n>]",
      "levels[e=<n>, k=<n>]", "q[g=<n>, k=0]", "w[g=<n>]", "profile[g=<n>][k=<n>]"}},
    {'Y',
     4,
     {"q[k=<n> + k]", "levels[e=<n>]", "table[e=g + k]", "profile[k=<n>]", "table[e=9 * <G>]",
      "q[k=k + g - 4]", "both[e=<n>]", "both[g=<n>, e=g]"}},

    /* Regions, the last of them with computed bounds. */
    {'R',
     9,
     {"i[:]", "i[:]", "i[1:-1]", "k[1:]", "g[1:]", "g[:-1], j[-1]", "g[::2]", "k[::2]",
      "k[:-1], i[::3]"}},
    {'D', 6, {"k[:depth]", "k[depth-1]", "k[1:depth-1]", "k[depth:]", "k[<n>:<n>]", "k[:s+2]"}},

    /* What stands in a sweep. */
    {'S',
     9,
     {"r = squash(r[k-1] + <G>)", "r = squash(r[k+1] * <G>)", "u = <P>",
      "u = squash(u[k-1] + sum(r, g))", "top = squash(top + <G>)", "flat = squash(flat + <P>)",
      "on <R> { r = <G> }", "if <G> > 0 { r = <G> } else { top = <G> }",
      "u = 0.1 * <o>(top * <G>, g)", "<S>; <S>"}},
    {'d', 2, {"forward", "backward"}},

    /* Statements. */
    {'M',
     14,
     {"q = <G>", "r = <G>", "t = <P>", "u = <P>", "top = <H>", "flat = <F>",
      "top = 0.1 * <o>(<G>, k)", "s = squash(<o>(<G>))", "on g[1:] { r = r[g-1] - <G> }",
      "<d> { <S> }", "<d> { <S>; <S> }", "on <R> { column(q, r) }",
      "if <G> > 0.2 { q = <G> } else { r = <G> }",
      "repeat 1 { let x = <G>, y = <P>; q = <G>; t = <P>; r = x - y }", "on <R> { <m>; <m> }",
      "repeat 2 { <M>; <M> }", "swap q, r", "if s > 0 { <M> } else { <M> }"}},
    {'m',
     6,
     {"q = <G>", "r = <G>", "u = <P>", "<d> { <S> }", "s = squash(<o>(<G>))",
      "if <P> > 0 { r = <G> }"}},
    {'L',
     10,
     {"t = <X> + <P>", "q = <Y>", "flat = <X> - <X>", "on <D> { <m>; <m> }",
      "on <D> { column(r, q) }", "on <D> { let x = <o>(<G>, k); q = x }",
      "table = squash(table[e=e+2] + s)", "on e[3:] { levels = levels + z }",
      "depth = (depth + <i>) % 7", "<d> { u = u[k-1] / 2 + <X>; r = <Y> }", "repeat 2 { <L>; <L> }",
      "if s > 0 { <L> } else { <L> }", "<M>"}},

    /* The generic forms: axes, distances, subscripts with them, values and statements. */
    {'x', 3, {"i", "j", "k"}},
    {'c',
     4,
     {"clamp(3 * t, -2, 1)", "floor(clamp(u + s, -1, 2))", "clamp(depth - 2, -4, 5)",
      "(u > 0 ? 1 : -1)", "clamp(2 * <P>, 0, 3)"}},
    {'z',
     6,
     {"<x> + <c>", "i + <c>, j - <c>", "j + <c> + 1, k + <c>", "i - <c>, j + <c>, k + <c>",
      "i + <c>, j + <c>, k-1", "i + <c>, j - <c>, k=<n>"}},
    {'V',
     12,
     {"t[<z>]", "u[<z>]", "(t * u - k)[<z>]", "t[<z>][<x> + <c>]", "flat[k + <c>] * random(1)",
      "smooth(<P>)", "erf(<P>) * hypot(<P>, 1)", "sign(round(<P>), <P>)",
      "cbrt(<P>) + expm1(-abs(<P>))", "lgamma(1 + abs(<P>)) - asinh(<P>)",
      "shifts[depth] * <P> + <P>", "sum(shifts[g] * <G>, g) / 9", "squash(<V> - <V>)"}},
    {'W',
     6,
     {"q[<z>]", "q[i - shifts[g], j + shifts[8 - g]]", "r[k + shifts[g], g=partner[g]]",
      "random(2) - random(2)[<x>+1]", "q[g=partner[g]] * <V>", "shifts[g] * <G> - <G>"}},
    {'N',
     17,
     {"t = <V>", "u = <V>", "q = <W>", "r = <W>", "on <R> { u = <V>; r = <W> }",
      "if random(3) < 0.5 { t = <V> }", "s = squash(<o>(<V>))", "q[g=2] = <V> + 0.1 * sum(q, g)",
      "r[g=<n>] = <W>", "q[g=partner[g]] = <W>", "nudge(t, <V>, <x>)", "twice(nudge, r, <W>)",
      "for n in 0:2 { q[g=n] = q[g=n+1] - shifts[n] * <V> }",
      "on <R> { temp a like u = 0.5; boundary a: homogeneous u; a = <P>; u = a[<z>] }",
      "<d> { u = squash(u[k-1] + t[<z>]) }", "require <o>(t) != 1e9, \"never\"", "<M>",
      "repeat 2 { <N>; <N> }", "if s > 0 { <N> } else { <N> }"}},
    {0}};

/* On a mesh, these take the place of those of the same name. */
static const rule_t MESH_RULES[] = {
    {'i', 1, {"cell"}},
    {'j', 1, {"(cell % 3)"}},
    {'A', 1, {"cell"}},
    {'E', 1, {"cells_of_cell=1"}},
    {'s', 6, {"cells_of_cell=0", "cells_of_cell=2", "k-1", "k+1", "cells_of_cell=1, k+2", "k=1"}},
    {'R', 7, {"k[:]", "k[:]", "k[1:]", "g[1:]", "g[::2]", "k[::2]", "k[:-1], g[:-1]"}},
    {0}};

static const char DECLARATIONS[] =
    "axis e = 11, b = 2\n"
    "field q[<A>, k, g], r[<A>, k, g]: <y>\n"
    "field t, u: <y>\n"
    "field top[<A>, g], flat[<A>]: <y>\n"
    "field w[g], z[k], profile[k, g], pair[b, g]: <y>\n"
    "field table[e], levels[e, k], both[g, e]: <t>\n"
    "field depth[<A>]: i32\n"
    "scalar s = 0.3\n"
    "boundary q, r, t, u: <b>\n"
    "boundary q[g=1], t: <b>\n"
    "func fold(x) = x % 7.31 - 3\n"
    "func squash(x) = 4 * x / (2 + abs(x))\n"
    "stage column(from, to) {\n"
    "    temp a, c\n"
    "    boundary a, c: 0\n"
    "    on g[:] { a = from - <G> }\n"
    "    <d> { c = squash(a + <G>); c = c + 0.5 * a }\n"
    "    <d> { to = squash(to[k-1] + c * a) }\n"
    "    u = 0.1 * <o>(c, g)\n"
    "}\n"
    "init {\n"
    "    q = fold(1.3 * <i> + 2.1 * <j> + 3.7 * k + 0.9 * g); r = -q / 2; top = q[k=0]\n"
    "    t = fold(2.3 * <i> + <j> + 1.7 * k); u = 1 - t; flat = t[k=1]; depth = (3 * <i> + <j>) % "
    "8 - 1\n"
    "    w = fold(1.1 * g); z = k / 3; profile = w - z; pair = w + b\n"
    "    table = fold(2.9 * e); levels = table + k; both = fold(e + 2.2 * g)\n"
    "}\n"
    "report s = s\n"
    "report part = <o>(<G>) on <R>\n";

static const char GENERIC_DECLARATIONS[] =
    "param shifts = [0, 1, -1, 2, 0, -2, 1, 1, -1], partner = [0, 2, 1, 5, 4, 3, 8, 8, 6]\n"
    "boundary u: <b> on j[0]\n"
    "func smooth(x) { let y = squash(x); y * y - x * y + 0.1 }\n"
    "stage nudge(f, amount, x) { on x[1:] { f = squash(f[x-1] + amount) }; f = f - 0.1 * amount }\n"
    "stage twice(action, f, amount) { action(f, amount, i); action(f, -amount, k) }\n";

static const rule_t *find_rule(const rule_t *rules, char name)
{
    while (rules->name && rules->name != name)
        rules++;
    return rules->name ? rules : NULL;
}

/* A '<' that does not enclose one letter is the language's own. */
static void write_forms(writer_t *writer, const char *pattern, int depth)
{
    for (; *pattern; pattern++) {
        if (pattern[0] != '<' || pattern[2] != '>') {
            fputc(*pattern, writer->out);
            continue;
        }
        const rule_t *rule =
            writer->family == FAMILY_COLUMNS ? find_rule(MESH_RULES, pattern[1]) : NULL;
        rule = rule ? rule : find_rule(RULES, pattern[1]);
        int count = rule->leaves;
        while (depth < DEEPEST && count < MOST_FORMS && rule->forms[count])
            count++;
        write_forms(writer, rule->forms[count > 1 ? draw(writer, count) : 0], depth + 1);
        pattern += 2;
    }
}

static int draw_levels(writer_t *writer)
{
    return one_in(writer, 4) ? 21 : 3 + draw(writer, 4);
}

static void write_grid(writer_t *writer)
{
    static const int columns[] = {3, 7, 12, 70};
    EMIT(writer, "grid %d, ", DRAW_FROM(writer, columns));
    EMIT(writer, "%d, ", 1 + draw(writer, 4));
    EMIT(writer, "%d\n", draw_levels(writer));
    if (one_in(writer, 2))
        EMIT(writer, "periodic %s\n",
             !one_in(writer, 4)                 ? "i"
             : writer->family == FAMILY_GENERIC ? "k"
                                                : "j, k");
}

void extra_dims_write_program(writer_t *writer, test_case_t *test)
{
    /* Field arrays of up to 8 components are fused, and sums of up to 32 stay in one kernel. */
    static const int components[] = {3, 9, 9, 10, 17, 34};
    bool looks_up = writer->family != FAMILY_COMPONENTS, generic = writer->family == FAMILY_GENERIC;
    if (writer->family == FAMILY_COLUMNS) {
        snprintf(test->mesh, sizeof test->mesh, "icosahedron:%d", draw(writer, 2));
        EMIT(writer, "# mesh %s\nmesh %d\n", test->mesh, draw_levels(writer));
    } else {
        write_grid(writer);
    }
    EMIT(writer, "axis g = %d\n", components[draw(writer, looks_up ? 3 : 6)]);
    write_forms(writer, DECLARATIONS, DEEPEST - 1);
    if (generic)
        write_forms(writer, GENERIC_DECLARATIONS, DEEPEST);
    if (generic && one_in(writer, 2))
        EMIT(writer, "arithmetic fused\n");
    EMIT(writer, "step {\n");
    for (int count = 2 + draw(writer, 3); count > 0; count--)
        write_forms(writer, generic ? "    <N>\n" : looks_up ? "    <L>\n" : "    <M>\n", 0);
    EMIT(writer, "}\n");
}
