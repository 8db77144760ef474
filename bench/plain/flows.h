/* The plain loops of the programs in which a flow carries something. */
#ifndef SUNDOG_BENCH_PLAIN_FLOWS_H
#define SUNDOG_BENCH_PLAIN_FLOWS_H

#include "bench/plain/nests.h"

FUNCTION double burgers_change(const double *f, double u, double v, int c, int dj)
{
    return 0.2 * LAPLACIAN(f) - 0.5 * (u * (f[c + 1] - f[c - 1]) + v * (f[c + dj] - f[c - dj]));
}

static void burgers(plain_run_t *run)
{
    GRID(1, 0);
    double *u = FIELD(double), *v = FIELD(double), *next_u = FIELD(double), *next_v = FIELD(double);
    double time = 0;
    EVERYWHERE(u[c] = 0.2 + 0.1 * sin(2 * M_PI * j / ny); v[c] = 0.2 * cos(2 * M_PI * i / nx));
    while (begin_step(run)) {
        double fastest;
        MAXIMUM(fastest, fabs(u[c]) + fabs(v[c]));
        const double dt = 0.2 / fastest;
        WRAP(u);
        WRAP(v);
        EVERYWHERE({
            double new_u = u[c] + dt * burgers_change(u, u[c], v[c], c, dj);
            next_v[c] = v[c] + dt * burgers_change(v, u[c], v[c], c, dj);
            next_u[c] = new_u;
        });
        SWAP(u, next_u);
        SWAP(v, next_v);
        time += dt;
        END_STEP(square(u[c]) + square(v[c]) + (c == 0 ? time : 0));
    }
}

/* Declares the wind u, v and w. */
#define STEADY_WIND                                                                                \
    double *u = FIELD(double), *v = FIELD(double), *w = FIELD(double);                             \
    EVERYWHERE({                                                                                   \
        u[c] = sin(2 * M_PI * j / ny + 0.1);                                                       \
        v[c] = cos(2 * M_PI * k / nz + 0.1);                                                       \
        w[c] = sin(2 * M_PI * i / nx + 0.1);                                                       \
    });                                                                                            \
    WRAP(u);                                                                                       \
    WRAP(v);                                                                                       \
    WRAP(w)

FUNCTION double upwind_outflow(const double *q, const double *speed, int c, int stride)
{
    double before = q[c - stride], here = q[c], after = q[c + stride];
    return speed[c] * (speed[c] > 0 ? here : after) -
           speed[c - stride] * (speed[c - stride] > 0 ? before : here);
}

FUNCTION double sum_of_squares(const double *values, int count, int stride)
{
    double sum = 0;
    for (int n = 0; n < count; n++)
        sum += square(values[n * stride]);
    return sum;
}

static void tracers(plain_run_t *run)
{
    enum { TRACERS = 32 };
    GRID(1, 1);
    STEADY_WIND;
    double *all = FIELDS(double, TRACERS), *all_next = FIELDS(double, TRACERS);
    for (int n = 0; n < TRACERS; n++)
        EVERYWHERE(all[c + n * volume] = 2 + sin(2 * M_PI * i / nx + n) * cos(2 * M_PI * j / ny));
    while (begin_step(run)) {
        for (int n = 0; n < TRACERS; n++) {
            double *q = all + n * volume, *next = all_next + n * volume;
            WRAP(q);
            EVERYWHERE(next[c] =
                           q[c] - 0.1 * (upwind_outflow(q, u, c, 1) + upwind_outflow(q, v, c, dj) +
                                         upwind_outflow(q, w, c, dk)));
        }
        SWAP(all, all_next);
        END_STEP(sum_of_squares(all + c, TRACERS, volume));
    }
}

/* The flux through the face after the point that q points to. */
FUNCTION double weno_flux(const double *q, int stride, double speed)
{
    double q0 = q[-2 * stride], q1 = q[-stride], q2 = q[0];
    double q3 = q[stride], q4 = q[2 * stride], q5 = q[3 * stride];
    bool forward = speed > 0;
    double a = forward ? q0 : q5, b = forward ? q1 : q4, c = forward ? q2 : q3;
    double d = forward ? q3 : q2, e = forward ? q4 : q1;
    double w0 =
        0.1 / square(1e-6 + 13.0 / 12 * square(a - 2 * b + c) + 0.25 * square(a - 4 * b + 3 * c));
    double w1 = 0.6 / square(1e-6 + 13.0 / 12 * square(b - 2 * c + d) + 0.25 * square(b - d));
    double w2 =
        0.3 / square(1e-6 + 13.0 / 12 * square(c - 2 * d + e) + 0.25 * square(3 * c - 4 * d + e));
    double mixed =
        w0 * (2 * a - 7 * b + 11 * c) + w1 * (-b + 5 * c + 2 * d) + w2 * (2 * c + 5 * d - e);
    return speed * mixed / (6 * (w0 + w1 + w2));
}

static void weno(plain_run_t *run)
{
    GRID(4, 4);
    STEADY_WIND;
    double *q = FIELD(double), *start = FIELD(double);
    double *fx = FIELD(double), *fy = FIELD(double), *fz = FIELD(double);
    EVERYWHERE(q[c] = 2 + sin(2 * M_PI * i / nx) * cos(4 * M_PI * j / ny) * sin(2 * M_PI * k / nz));
    while (begin_step(run)) {
        for (int stage = 0; stage < 3; stage++) {
            const double share = stage == 1 ? 0.75 : 1.0 / 3; /* of the step's start */
            WRAP(q);
            NEST(-1, nx, -1, ny, -1, nz, {
                fx[c] = weno_flux(q + c, 1, u[c]);
                fy[c] = weno_flux(q + c, dj, v[c]);
                fz[c] = weno_flux(q + c, dk, w[c]);
            });
            EVERYWHERE({
                double next =
                    q[c] - 0.1 * (fx[c] - fx[c - 1] + fy[c] - fy[c - dj] + fz[c] - fz[c - dk]);
                if (stage == 0)
                    start[c] = q[c];
                q[c] = stage == 0 ? next : share * start[c] + (1 - share) * next;
            });
        }
        END_STEP(square(q[c]));
    }
}

/* The square of Godunov's slope along one axis. Nothing comes from beyond an edge. */
FUNCTION double upwind_slope(const double *phi, int stride, int index, int size)
{
    double before = (index > 0) * (phi[0] - phi[-stride]);
    double after = (index < size - 1) * (phi[0] - phi[stride]);
    return square(fmax(fmax(before, after), 0.0));
}

static void level_set(plain_run_t *run)
{
    GRID(1, 1);
    double *phi = FIELD(double), *next = FIELD(double), *speed = FIELD(double);
    EVERYWHERE({
        phi[c] = sqrt(square(i - nx / 2.0) + square(j - ny / 2.0) + square(k - nz / 2.0)) - 3;
        speed[c] = 1 + 0.5 * sin(0.1 * i) * cos(0.07 * j + 0.05 * k);
    });
    while (begin_step(run)) {
        EVERYWHERE({
            double slopes = upwind_slope(phi + c, 1, i, nx) + upwind_slope(phi + c, dj, j, ny) +
                            upwind_slope(phi + c, dk, k, nz);
            next[c] = phi[c] - 0.2 * speed[c] * sqrt(slopes);
        });
        SWAP(phi, next);
        END_STEP(square(phi[c]));
    }
}

#endif
