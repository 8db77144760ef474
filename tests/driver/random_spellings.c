/* The family of spellings: the ways to write one thing that the planner brings to one form. It has
 * updates in place, copies, temps that are used again or written in pieces, upwind choices, and
 * pointwise work around sweeps and solves. */
#include "tests/driver/random_writer.h"

enum { FIELDS = 4, DEEPEST = 2 };

/* In a pattern, A and B are two fields that stay the same throughout, and N is a number for new
 * names. Each F is any field, H any shift, and W any region. */
static void write_pattern(writer_t *writer, const char *pattern)
{
    static const char *const shifts[] = {"", "[i+1]", "[j-1]", "[k+1]", "[k-1]", "[i-1, j+1]"};
    static const char *const regions[] = {"i[:]",  "i[:]",    "i[1:-1], j[1:]", "j[0]",
                                          "i[-1]", "k[1:-1]", "i[::2]"};
    int a = draw(writer, FIELDS), b = (a + 1 + draw(writer, FIELDS - 1)) % FIELDS;
    int serial = writer->serial++;
    for (; *pattern; pattern++) {
        if (*pattern == 'A' || *pattern == 'B' || *pattern == 'F')
            EMIT(writer, "f%d", *pattern == 'A' ? a : *pattern == 'B' ? b : draw(writer, FIELDS));
        else if (*pattern == 'N')
            EMIT(writer, "%d", serial);
        else if (*pattern == 'H')
            EMIT(writer, "%s", DRAW_FROM(writer, shifts));
        else if (*pattern == 'W')
            EMIT(writer, "%s", DRAW_FROM(writer, regions));
        else
            EMIT(writer, "%c", *pattern);
    }
}

static const char *const PATTERNS[] = {
    "on W { F = wrap(FH + 0.7 * F) }",
    ("let xN = AH + BH; let yN = AH - BH; A = wrap(xN); on W { B = wrap(yN * A) }; "
     "F = wrap(xNH + yN)"),
    "let xN = AH; repeat 2 { A = wrap(xN + AH) }",
    "t = A; A = B; B = t",
    "F = A; A = B; on W { B = wrap(BH + F) }",
    "t = A; u = t; on W { A = wrap(FH - A) }; F = wrap(t + u * F)",
    "temp cN; on W { cN = A; A = wrap(F + 1); F = wrap(cN) }",
    "t = FH * F; F = wrap(t); t = FH - s; s = wrap(sum(t)); F = wrap(t + s)",
    "if A > 0 { t = FH } else if B > 0 { t = 2 } else { t = F * F }; F = wrap(t)",
    "on W { if A > B { F = wrap(FH) } else { F = 0.25 } }",
    "on W { if A > 0 { B = wrap(FH) } else if s > 0 { B = 0.5 } else { B = wrap(-B) } }",
    "temp pN; on j[0] { pN = F }; on j[1:] { pN = FH }; on j[:-1] { F = wrap(pN[j+1] - pN) }",
    "t = F; u = FH; swap t, u; on W { t = F }; F = wrap(t + 2 * u)",
    "F = wrap(A > 0 ? side(BH, B, FH) : side(B, BH, 0.5))",
    "if A > 0 { t = side(B[i-1], B, F) } else { t = side(B[i+1], BH, F) }; F = wrap(t)",
    "let xN = exp(A) / (3 + sin(BH)); F = wrap(xN[k+1] + xN[k-1] - xNH + xN[i-1] - xN)",
    "t = wrap(A * FH); forward { on k[0] { B = t }; on k[1:] { B = wrap(B[k-1] + t - t[k-1]) } }",
    "temp pN; backward { on k[-1] { pN = A }; on k[:-1] { pN = pN[k+1] + FH } }; F = wrap(F + pN)",
    "temp lN, dN; lN = 0.3 * AH; dN = 3 - lN; solve(B, lN, dN, B); solve(F, lN, dN, F)",
    ("temp lN, rN; on k[0] { lN = 0 }; on k[1:] { lN = 0.2 * F }; rN = A + s * AH\n"
     "t = 4; solve(A, lN, t, rN); u = wrap(A); solve(B, lN, t, u)"),
    "on W { solve(A, f3, depth, A); solve(B, f3, depth, F) }",
    "q = wrap(qH + 0.1 * sum(q, g) + g); F = wrap(q[g=1])",
    "let xN = qH * A; q = wrap(xN + 1); q = wrap(q - xN)"};

static void write_statements(writer_t *writer, int count, int depth)
{
    for (; count > 0; count--) {
        if (depth < DEEPEST && one_in(writer, 8)) {
            EMIT(writer, one_in(writer, 2) ? "repeat 2 {\n" : "if s > 0 {\n");
            write_statements(writer, 1 + draw(writer, 2), depth + 1);
            EMIT(writer, "}");
        } else {
            write_pattern(writer, DRAW_FROM(writer, PATTERNS));
        }
        EMIT(writer, "\n");
    }
}

static void write_fields(writer_t *writer)
{
    static const char *const rules[] = {"mirror", "-mirror", "clamp", "0.5"};
    bool periodic = one_in(writer, 3);
    EMIT(writer, "axis g = %d\nfield f0, f1, f3, depth, q[i, j, k, g]\n", 2 + 7 * draw(writer, 2));
    EMIT(writer, "field f2%s\n", one_in(writer, 3) ? ": f32" : "");
    EMIT(writer, "%sboundary f0, f1, q: ", periodic ? "periodic i, j\n" : "");
    EMIT(writer, "%s%s\n", DRAW_FROM(writer, rules), periodic ? " on k" : "");
    EMIT(writer, "boundary f2, f3: %s%s\n", DRAW_FROM(writer, rules), periodic ? " on k" : "");
}

void spellings_write_program(writer_t *writer, test_case_t *test)
{
    static const int widths[] = {6, 19, 70};
    int nx = DRAW_FROM(writer, widths), ny = 5 + draw(writer, 12);
    test->steps = 3;
    EMIT(writer, "# steps 3\ngrid %d, %d, %d\n", nx, ny, 4 + draw(writer, 9));
    write_fields(writer);
    EMIT(writer, "%s",
         "scalar s = 0.3\n"
         "func wrap(x) = x / (0.6 + abs(x))\n"
         "func side(a, b, c) = (a - 2 * b) / (1 + (b - c)^2) + max(c, a) / (2 + a * a)\n"
         "stage solve(x, lower, diagonal, right) {\n"
         "temp c, r\n"
         "forward { on k[0] { c = lower / diagonal; r = right / diagonal }\n"
         "on k[1:] { let e = 1 / (diagonal - lower * c[k-1])\n"
         "c = lower * e; r = (right - lower * r[k-1]) * e } }\n"
         "backward { on k[-1] { x = r }; on k[:-1] { x = r - c * x[k+1] } } }\n"
         "init { f0 = wrap(i - 0.7 * j); f1 = wrap(i * j % 5 - k); f2 = f0 * f1; f3 = f0 - f2\n"
         "depth = 5 + k; q = f1 + 0.1 * g }\n"
         "step {\ntemp t, u\n");
    write_statements(writer, 3 + draw(writer, 5), 0);
    EMIT(writer, "}\n");
}
