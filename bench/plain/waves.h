/* The plain loops of the programs that carry waves. */
#ifndef SUNDOG_BENCH_PLAIN_WAVES_H
#define SUNDOG_BENCH_PLAIN_WAVES_H

#include "bench/plain/nests.h"

FUNCTION float second_difference(const float *p, int c, int stride)
{
    return 8.0F / 5 * PAIR(p, stride) - 1.0F / 5 * PAIR(p, 2 * stride) +
           8.0F / 315 * PAIR(p, 3 * stride) - 1.0F / 560 * PAIR(p, 4 * stride);
}

static void acoustic(plain_run_t *run)
{
    GRID(4, 4);
    float *p = FIELD(float), *old = FIELD(float), *speed = FIELD(float);
    EVERYWHERE({
        speed[c] = 0.05 + 0.05 * k / nz;
        p[c] = old[c] = sin(M_PI * (i + 1) / (nx + 1)) * sin(3 * M_PI * (j + 1) / (ny + 1)) *
                        sin(2 * M_PI * (k + 1) / (nz + 1));
    });
    while (begin_step(run)) {
        EVERYWHERE({
            float laplacian = second_difference(p, c, 1) + second_difference(p, c, dj) +
                              second_difference(p, c, dk) - 205.0F / 24 * p[c];
            old[c] = 2 * p[c] - old[c] + speed[c] * laplacian;
        });
        SWAP(p, old);
        END_STEP(square(p[c]));
    }
}

/* The neighbour's offset is wrapped, which costs less than filling the halos of six fields. */
#define AFTER(index, size, stride) ((index) == (size)-1 ? (1 - (size)) * (stride) : (stride))
#define BEFORE(index, size, stride) ((index) == 0 ? ((size)-1) * (stride) : -(stride))

static void maxwell(plain_run_t *run)
{
    GRID(1, 0);
    float *ex = FIELD(float), *ey = FIELD(float), *ez = FIELD(float), *factor = FIELD(float);
    float *hx = FIELD(float), *hy = FIELD(float), *hz = FIELD(float);
    EVERYWHERE({
        factor[c] = 0.3 + 0.1 * sin(2 * M_PI * i / nx);
        ez[c] = sin(2 * M_PI * i / nx) * cos(2 * M_PI * j / ny);
        ex[c] = cos(2 * M_PI * k / nz);
    });
    while (begin_step(run)) {
        NEST(0, 1, 0, ny, 0, nz, ey[c + nx] = ey[c]; ez[c + nx] = ez[c]);
        EVERYWHERE({
            int north = c + AFTER(j, ny, dj), above = c + AFTER(k, nz, dk);
            float x = (ez[north] - ez[c]) - (ey[above] - ey[c]);
            float y = (ex[above] - ex[c]) - (ez[c + 1] - ez[c]);
            float z = (ey[c + 1] - ey[c]) - (ex[north] - ex[c]);
            hx[c] -= 0.4F * x;
            hy[c] -= 0.4F * y;
            hz[c] -= 0.4F * z;
        });
        NEST(0, 1, 0, ny, 0, nz, hy[c - 1] = hy[c + nx - 1]; hz[c - 1] = hz[c + nx - 1]);
        EVERYWHERE({
            int south = c + BEFORE(j, ny, dj), below = c + BEFORE(k, nz, dk);
            float x = factor[c] * ((hz[c] - hz[south]) - (hy[c] - hy[below]));
            float y = factor[c] * ((hx[c] - hx[below]) - (hz[c] - hz[c - 1]));
            float z = factor[c] * ((hy[c] - hy[c - 1]) - (hx[c] - hx[south]));
            ex[c] += x;
            ey[c] += y;
            ez[c] += z;
        });
        END_STEP(square(ex[c]) + square(ey[c]) + square(ez[c]));
    }
}

static void shallow(plain_run_t *run)
{
    GRID(1, 0);
    const double dt = 90, dx = 1e5, alpha = 0.001;
    double *u = FIELD(double), *v = FIELD(double), *p = FIELD(double);
    double *uo = FIELD(double), *vo = FIELD(double), *po = FIELD(double);
    double *cu = FIELD(double), *cv = FIELD(double), *z = FIELD(double), *h = FIELD(double);
    EVERYWHERE({
        uo[c] = u[c] = 5 * sin(2 * M_PI * j / ny);
        vo[c] = v[c] = 5 * cos(2 * M_PI * i / nx);
        po[c] = p[c] = 50000 + 10 * cos(4 * M_PI * i / nx);
    });
    while (begin_step(run)) {
        WRAP(u);
        WRAP(v);
        WRAP(p);
        EVERYWHERE({
            cu[c] = 0.5 * (p[c] + p[c - 1]) * u[c];
            cv[c] = 0.5 * (p[c] + p[c - dj]) * v[c];
            z[c] = 4 / dx * (v[c] - v[c - 1] - u[c] + u[c - dj]) /
                   (p[c - 1 - dj] + p[c - dj] + p[c] + p[c - 1]);
            h[c] =
                p[c] + 0.25 * (square(u[c + 1]) + square(u[c]) + square(v[c + dj]) + square(v[c]));
        });
        WRAP(cu);
        WRAP(cv);
        WRAP(z);
        WRAP(h);
        EVERYWHERE({
            double cv_around = cv[c + dj] + cv[c - 1 + dj] + cv[c - 1] + cv[c];
            double cu_around = cu[c + 1] + cu[c] + cu[c - dj] + cu[c + 1 - dj];
            double un =
                uo[c] + dt / 8 * (z[c + dj] + z[c]) * cv_around - dt / dx * (h[c] - h[c - 1]);
            double vn =
                vo[c] - dt / 8 * (z[c + 1] + z[c]) * cu_around - dt / dx * (h[c] - h[c - dj]);
            double pn = po[c] - dt / dx * (cu[c + 1] - cu[c] + cv[c + dj] - cv[c]);
            uo[c] = u[c] + alpha * (un - 2 * u[c] + uo[c]);
            vo[c] = v[c] + alpha * (vn - 2 * v[c] + vo[c]);
            po[c] = p[c] + alpha * (pn - 2 * p[c] + po[c]);
            u[c] = un;
            v[c] = vn;
            p[c] = pn;
        });
        END_STEP(fabs(u[c]));
    }
}

FUNCTION double transport(const double *speed, const double *depth, int c, int stride)
{
    return speed[c] * (depth[c] + depth[c + stride]) / 2;
}

static void coast(plain_run_t *run)
{
    GRID(1, 0);
    double *eta = FIELD(double), *u = FIELD(double), *v = FIELD(double), *depth = FIELD(double);
    int *wet = FIELD(int);
    EVERYWHERE(depth[c] =
                   10 + 12 * sin(37.0 * i / nx + 3 * sin(11.0 * j / ny)) * cos(23.0 * j / ny));
    double deepest;
    MAXIMUM(deepest, fmax(depth[c], 0.0));
    EVERYWHERE(wet[c] = depth[c] > 0.1 * deepest; eta[c] = wet[c] * 0.1 * sin(20.0 * i / nx));
    while (begin_step(run)) {
        EVERYWHERE({
            double friction = 1 + 0.002 * sqrt(square(u[c]) + square(v[c]));
            double next_u = (u[c] - 0.1 * (eta[c + 1] - eta[c])) / friction;
            double next_v = (v[c] - 0.1 * (eta[c + dj] - eta[c])) / friction;
            u[c] = wet[c] & wet[c + 1] ? next_u : u[c];
            v[c] = wet[c] & wet[c + dj] ? next_v : v[c];
        });
        EVERYWHERE({
            double outflow = transport(u, depth, c, 1) - transport(u, depth, c - 1, 1) +
                             transport(v, depth, c, dj) - transport(v, depth, c - dj, dj);
            eta[c] -= wet[c] * 0.1 * outflow;
        });
        END_STEP(square(eta[c]));
    }
}

#endif
