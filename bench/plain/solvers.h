/* The plain loops of the iterative solvers. */
#ifndef SUNDOG_BENCH_PLAIN_SOLVERS_H
#define SUNDOG_BENCH_PLAIN_SOLVERS_H

#include "bench/plain/nests.h"

FUNCTION double right_side(int i, int j)
{
    return 2 + sin(0.37 * i) * cos(0.11 * j);
}

static void poisson(plain_run_t *run)
{
    enum { ITERATIONS = 50 };
    GRID(1, 0);
    double *x = FIELD(double), *right = FIELD(double), *residual = FIELD(double);
    double *direction = FIELD(double), *product = FIELD(double);
    EVERYWHERE(right[c] = right_side(i, j));
    while (begin_step(run)) {
        EVERYWHERE(x[c] = direction[c] = 0; residual[c] = right[c]);
        double last_rho = 1;
        for (int n = 0; n < ITERATIONS; n++) {
            double rho, curvature;
            SUM(rho, square(residual[c]));
            const double turn = rho / last_rho;
            EVERYWHERE(direction[c] = residual[c] + turn * direction[c]);
            EVERYWHERE(product[c] = -LAPLACIAN(direction));
            SUM(curvature, direction[c] * product[c]);
            const double length = rho / curvature;
            EVERYWHERE(x[c] += length * direction[c]; residual[c] -= length * product[c]);
            last_rho = rho;
        }
        END_STEP(x[c]);
    }
}

/* Stores a point's next value, and returns the size of the change. */
FUNCTION double jacobi_update(double *next, const double *x, const double *right, int c, int dj)
{
    double value = 0.25 * (PAIR(x, 1) + PAIR(x, dj) + right[c]), change = fabs(value - x[c]);
    next[c] = value;
    return change;
}

static void relaxation(plain_run_t *run)
{
    enum { MOST_TURNS = 20 };
    GRID(1, 0);
    double *x = FIELD(double), *next = FIELD(double), *right = FIELD(double);
    EVERYWHERE(right[c] = right_side(i, j));
    while (begin_step(run)) {
        double change = 1;
        for (int turn = 0; change > 1e-9 && turn < MOST_TURNS; turn++) {
            MAXIMUM(change, jacobi_update(next, x, right, c, dj));
            SWAP(x, next);
        }
        END_STEP(x[c]);
    }
}

FUNCTION void over_relax(double *x, const double *right, int c, int dj)
{
    x[c] += 1.5 * (0.25 * (PAIR(x, 1) + PAIR(x, dj) + right[c]) - x[c]);
}

static void red_black(plain_run_t *run)
{
    GRID(1, 0);
    double *x = FIELD(double), *right = FIELD(double);
    EVERYWHERE(right[c] = right_side(i, j));
    while (begin_step(run)) {
        for (int colour = 0; colour < 2; colour++)
            NEST(0, (nx + 1) / 2, 0, ny, 0, 1, {
                int column = 2 * i + (j + colour) % 2;
                if (column < nx)
                    over_relax(x, right, column + j * dj, dj);
            });
        END_STEP(x[c]);
    }
}

static void denoise(plain_run_t *run)
{
    GRID(1, 0);
    float *noisy = FIELD(float), *image = FIELD(float), *ahead = FIELD(float);
    float *px = FIELD(float), *py = FIELD(float);
    EVERYWHERE(noisy[c] = image[c] = ahead[c] =
                   1 + (sin(0.05 * i) * cos(0.04 * j) > 0) + 0.2 * sin(1.3 * i + 2.1 * j));
    while (begin_step(run)) {
        EVERYWHERE({
            float x = px[c] + (i < nx - 1) * 0.35F * (ahead[c + 1] - ahead[c]);
            float y = py[c] + (j < ny - 1) * 0.35F * (ahead[c + dj] - ahead[c]);
            float shrink = 1 / fmaxf(1, sqrtf(x * x + y * y));
            px[c] = x * shrink;
            py[c] = y * shrink;
        });
        EVERYWHERE({
            float divergence = px[c] - px[c - 1] + py[c] - py[c - dj];
            float next = (image[c] + 0.35F * divergence + 2.8F * noisy[c]) * (1 / 3.8F);
            ahead[c] = 2 * next - image[c];
            image[c] = next;
        });
        END_STEP(square(image[c]));
    }
}

#endif
