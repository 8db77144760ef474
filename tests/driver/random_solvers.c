/* The family of solvers: steps whose reductions lead to scalars, branches and loops. Reductions are
 * drawn from a short list, so that equal ones turn up, and next to the stores of their operands. */
#include "tests/driver/random_writer.h"

enum { FIELDS = 3, SCALARS = 3, DEEPEST = 2 };

/* Writes a pattern in which F is any field, S any scalar, and R any reduction. */
static void write_pattern(writer_t *writer, const char *pattern)
{
    static const char *const reductions[] = {
        "sum(f0 * f0)",       "sum(f0 * f0)",   "maxval(abs(f0))", "sum(f1)",
        "sum(F * F)",         "minval(F)",      "sum(F[i+1] * F)", "maxval(F - F[j-1])",
        "sum(F > S ? F : 0)", "sum(F * depth)", "maxval(depth)",   "sum(tracers)"};
    for (; *pattern; pattern++) {
        if (*pattern == 'F')
            EMIT(writer, "f%d", draw(writer, FIELDS));
        else if (*pattern == 'S')
            EMIT(writer, "s%d", draw(writer, SCALARS));
        else if (*pattern == 'R')
            write_pattern(writer, DRAW_FROM(writer, reductions));
        else
            EMIT(writer, "%c", *pattern);
    }
}

static void write_statements(writer_t *writer, int count, int depth);

static void write_body(writer_t *writer, const char *opening, const char *ending, int depth)
{
    write_pattern(writer, opening);
    EMIT(writer, " {\n");
    write_statements(writer, 1 + draw(writer, depth ? 2 : 5), depth + 1);
    write_pattern(writer, ending);
    EMIT(writer, "}");
}

/* The number of turns differs from one execution to the next, and may be 0. */
static void write_while(writer_t *writer, int depth)
{
    static const char *const tests[] = {"", "", " && R != 7", " && S > -0.9"};
    EMIT(writer, "left%d = floor(abs(1000 * ", depth);
    write_pattern(writer, "R");
    EMIT(writer, ")) %% 5\nwhile left%d > 0", depth);
    write_body(writer, DRAW_FROM(writer, tests),
               depth ? "left1 = left1 - 1\n" : "left0 = left0 - 1\n", depth);
}

static void write_statements(writer_t *writer, int count, int depth)
{
    static const char *const simple[] = {"F = wrap(F + S * F)",
                                         "f0 = wrap(0.7 * f0 + 0.3 * (f0[i-1] - f0[j+1]) + S)",
                                         "f1 = wrap(F[i+1] - F + 0.1 * step_number); swap f0, f1",
                                         "on i[1:-1], j[1:] { F = wrap(F / (2 + S) + exp(S)) }",
                                         "F = wrap(F + F / (1 + abs(R)))",
                                         "tracers = wrap(tracers + S * (g + 1) * depth)",
                                         "S = wrap(R)",
                                         "S = wrap(R + 3 * R)",
                                         "on i[2:], j[:-1] { S = wrap(R) }",
                                         "S = wrap(S * 3.3 + S + 0.01 * step_number)",
                                         "S = 0.25",
                                         "if S > 0 { S = -S } else if R > 1 { S = 0.5 }"};
    for (; count > 0; count--) {
        int choice = draw(writer, depth < DEEPEST ? 16 : 12);
        if (choice < 12) {
            write_pattern(writer, simple[choice]);
        } else if (choice == 12) {
            write_body(writer, "repeat 3", "", depth);
        } else if (choice == 13) {
            write_body(writer, "if wrap(R) > S", "", depth);
            write_body(writer, " else", "", depth);
        } else {
            write_while(writer, depth);
        }
        EMIT(writer, "\n");
    }
}

void solvers_write_program(writer_t *writer, test_case_t *test)
{
    static const int widths[] = {7, 37, 70, 530};
    int nx = DRAW_FROM(writer, widths), ny = 4 + draw(writer, 30);
    test->steps = 5;
    EMIT(writer, "# steps 5\ngrid %d, %d%s\n", nx, ny, one_in(writer, 2) ? ", 3" : "");
    EMIT(writer, "axis g = %d\nfield f0, f1, depth[i, j], tracers[i, j, g]\n",
         one_in(writer, 2) ? 2 : 9);
    EMIT(writer, "field f2%s\n", one_in(writer, 3) ? ": f32" : "");
    EMIT(writer, one_in(writer, 2) ? "periodic i, j\n" : "boundary f0, f1, f2: mirror\n");
    EMIT(writer, "scalar s0 = 0.3, s1 = -0.2, s2 = 0, left0 = 0, left1 = 0\n");
    EMIT(writer, "func wrap(x) = x %% 1.9 - 0.9\n");
    EMIT(writer, "init { f0 = wrap(0.37 * i + 0.71 * j); f1 = wrap(i * j); depth = 1 + i\n");
    write_pattern(writer, "f2 = f0 * f1; S = wrap(R) }\nstep {\n");
    write_statements(writer, 3 + draw(writer, 4), 0);
    write_pattern(writer, "}\nreport result = s0 + s1 + s2 + R\n");
}
