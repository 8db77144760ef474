/* The plain loops of the programs that diffuse, smooth or count neighbours. */
#ifndef SUNDOG_BENCH_PLAIN_DIFFUSION_H
#define SUNDOG_BENCH_PLAIN_DIFFUSION_H

#include "bench/plain/nests.h"

static void five_points(plain_run_t *run)
{
    GRID(0, 0);
    double *a = FIELD(double), *b = FIELD(double);
    EVERYWHERE(a[c] = b[c] = 2 + sin(0.1 * i) * cos(0.07 * j));
    while (begin_step(run)) {
        NEST(1, nx - 1, 1, ny - 1, 0, 1, b[c] = 0.2 * (a[c] + PAIR(a, 1) + PAIR(a, dj)));
        SWAP(a, b);
        END_STEP(a[c]);
    }
}

static void seven_points(plain_run_t *run)
{
    GRID(0, 0);
    double *a = FIELD(double), *b = FIELD(double);
    EVERYWHERE(a[c] = b[c] = 2 + sin(0.1 * i + 0.03 * k) * cos(0.07 * j));
    while (begin_step(run)) {
        NEST(1, nx - 1, 1, ny - 1, 1, nz - 1,
             b[c] = 0.4 * a[c] + 0.1 * (PAIR(a, 1) + PAIR(a, dj) + PAIR(a, dk)));
        SWAP(a, b);
        END_STEP(a[c]);
    }
}

static void nine_points(plain_run_t *run)
{
    GRID(1, 0);
    double *a = FIELD(double), *b = FIELD(double);
    EVERYWHERE(a[c] = 2 + sin(0.1 * i) * cos(0.07 * j));
    while (begin_step(run)) {
        NEST(0, 1, 0, ny, 0, 1, a[c - 1] = a[c]; a[c + nx] = a[c + nx - 1]);
        NEST(-1, nx + 1, 0, 1, 0, 1, a[c - dj] = a[c]; a[c + ny * dj] = a[c + (ny - 1) * dj]);
        EVERYWHERE({
            double corners = PAIR(a, dj + 1) + PAIR(a, dj - 1);
            b[c] = (4 * a[c] + 2 * (PAIR(a, 1) + PAIR(a, dj)) + corners) / 16;
        });
        SWAP(a, b);
        END_STEP(square(a[c]));
    }
}

static void box27(plain_run_t *run)
{
    GRID(1, 1);
    double *a = FIELD(double), *b = FIELD(double);
    EVERYWHERE(a[c] = 2 + sin(2 * M_PI * i / nx) * cos(4 * M_PI * j / ny) * sin(2 * M_PI * k / nz));
    while (begin_step(run)) {
        WRAP(a);
        EVERYWHERE({
            double faces = PAIR(a, 1) + PAIR(a, dj) + PAIR(a, dk);
            double edges = PAIR(a, dj + 1) + PAIR(a, dj - 1) + PAIR(a, dk + 1) + PAIR(a, dk - 1) +
                           PAIR(a, dk + dj) + PAIR(a, dk - dj);
            double corners = PAIR(a, dk + dj + 1) + PAIR(a, dk + dj - 1) + PAIR(a, dk - dj + 1) +
                             PAIR(a, dk - dj - 1);
            b[c] = a[c] + 0.004 * (14 * faces + 3 * edges + corners - 128 * a[c]);
        });
        SWAP(a, b);
        END_STEP(square(a[c]));
    }
}

static void gray_scott(plain_run_t *run)
{
    GRID(1, 0);
    double *a = FIELD(double), *b = FIELD(double), *next_a = FIELD(double), *next_b = FIELD(double);
    EVERYWHERE(a[c] = 0.6 + 0.1 * sin(0.1 * i); b[c] = 0.2 + 0.05 * cos(0.13 * j));
    while (begin_step(run)) {
        WRAP(a);
        WRAP(b);
        EVERYWHERE({
            double reaction = a[c] * square(b[c]);
            double new_a = a[c] + 0.16 * LAPLACIAN(a) - reaction + 0.035 * (1 - a[c]);
            next_b[c] = b[c] + 0.08 * LAPLACIAN(b) + reaction - 0.095 * b[c];
            next_a[c] = new_a;
        });
        SWAP(a, next_a);
        SWAP(b, next_b);
        END_STEP(a[c]);
    }
}

static void phase_field(plain_run_t *run)
{
    GRID(1, 0);
    float *phase = FIELD(float), *potential = FIELD(float);
    EVERYWHERE(phase[c] = 0.1 + 0.3 * sin(0.3 * i) * cos(0.23 * j));
    while (begin_step(run)) {
        WRAP(phase);
        EVERYWHERE(potential[c] = (phase[c] * phase[c] - 1) * phase[c] - 0.5F * LAPLACIAN(phase));
        WRAP(potential);
        EVERYWHERE(phase[c] += 0.01F * LAPLACIAN(potential));
        END_STEP(square(phase[c]));
    }
}

FUNCTION double limited_flux(const double *lap, const double *phi, int c, int stride)
{
    double flux = lap[c + stride] - lap[c];
    return flux * (phi[c + stride] - phi[c]) > 0 ? 0 : flux;
}

static void hdiff(plain_run_t *run)
{
    GRID(0, 0);
    double *phi = FIELD(double), *out = FIELD(double), *coeff = FIELD(double), *lap = FIELD(double);
    EVERYWHERE({
        double s = (double)i / nx + 1.5 * j / ny;
        phi[c] = out[c] = 5 + 2 * (2 + cos(M_PI * s) + sin(2 * M_PI * s)) +
                          0.3 * sin(0.9 * i + 0.4 * k) * cos(0.7 * j - 0.2 * k);
        coeff[c] = 0.025;
    });
    while (begin_step(run)) {
        NEST(1, nx - 1, 1, ny - 1, 0, nz, lap[c] = -LAPLACIAN(phi));
        NEST(2, nx - 2, 2, ny - 2, 0, nz, {
            double along_i = limited_flux(lap, phi, c, 1) - limited_flux(lap, phi, c - 1, 1);
            double along_j = limited_flux(lap, phi, c, dj) - limited_flux(lap, phi, c - dj, dj);
            out[c] = phi[c] - coeff[c] * (along_i + along_j);
        });
        SWAP(phi, out);
        END_STEP(i >= 2 && i < nx - 2 && j >= 2 && j < ny - 2 ? phi[c] : 0);
    }
}

static void life(plain_run_t *run)
{
    GRID(1, 0);
    int *alive = FIELD(int), *next = FIELD(int);
    EVERYWHERE(alive[c] = ((long)i * i + 3L * i * j + 7 * j) % 11 < 4);
    while (begin_step(run)) {
        WRAP(alive);
        EVERYWHERE({
            int around =
                PAIR(alive, 1) + PAIR(alive, dj - 1) + PAIR(alive, dj) + PAIR(alive, dj + 1);
            next[c] = (around == 3) | (alive[c] & (around == 2));
        });
        SWAP(alive, next);
        END_STEP(alive[c] * (1 + i % 7) + (c == 0));
    }
}

#endif
