/* The plain loops of the programs that sweep along columns. */
#ifndef SUNDOG_BENCH_PLAIN_COLUMNS_H
#define SUNDOG_BENCH_PLAIN_COLUMNS_H

#include "bench/plain/nests.h"

FUNCTION double density(double t, double s)
{
    return 1026 - 0.1655 * (1 + 0.0297 * (t - 10)) * (t - 10) +
           0.7655 * (1 - 0.00027 * (s - 35)) * (s - 35);
}

static void ocean(plain_run_t *run)
{
    GRID(1, 1);
    double *t = FIELD(double), *s = FIELD(double), *u = FIELD(double), *v = FIELD(double);
    double *kappa = FIELD(double), *p = FIELD(double), *factor = FIELD(double);
    int *depth = FIELD(int); /* of which only the first level is used */
    NEST(0, nx, 0, ny, 0, 1, depth[c] = (int)(nz * (0.6 + 0.4 * sin(0.02 * i) * cos(0.03 * j))));
    EVERYWHERE({
        t[c] = 20 - 15.0 * k / nz + sin(0.1 * i);
        s[c] = 35 + 0.1 * cos(0.1 * j);
        kappa[c] = k >= 1 && k < depth[c - k * dk] ? 5 + sin(0.05 * i + 0.1 * k) : 0;
    });
    while (begin_step(run)) {
        SWEEP(0, 1, {
            double above = density(t[c - dk], s[c - dk]) * (k ? 9 + k : 0);
            p[c] = p[c - dk] + 4.9 * (density(t[c], s[c]) * (10 + k) + above);
        });
        NEST(0, 1, 0, ny, 0, nz, p[c + nx] = p[c]);
        NEST(0, nx, 0, 1, 0, nz, p[c + ny * dj] = p[c]);
        EVERYWHERE({
            double rate = k < depth[c - k * dk] ? 1e-6 : 0;
            u[c] -= rate * (p[c + 1] - p[c]);
            v[c] -= rate * (p[c + dj] - p[c]);
        });
        SWEEP(0, 1, {
            double lower = -kappa[c] / (10 + k), upper = -kappa[c + dk] / (10 + k);
            double inverse = 1 / (1 - lower - upper - lower * factor[c - dk]);
            factor[c] = upper * inverse;
            t[c] = (t[c] - lower * t[c - dk]) * inverse;
            s[c] = (s[c] - lower * s[c - dk]) * inverse;
        });
        SWEEP(nz - 1, -1, t[c] -= factor[c] * t[c + dk]; s[c] -= factor[c] * s[c + dk]);
        END_STEP(fabs(u[c]) + t[c]);
    }
}

static void warm_rain(plain_run_t *run)
{
    GRID(0, 0);
    double *t = FIELD(double), *p = FIELD(double), *vapour = FIELD(double);
    double *cloud = FIELD(double), *rain = FIELD(double);
    double *ground = FIELD(double), *falling = FIELD(double); /* only their first levels are used */
    EVERYWHERE({
        t[c] = 295 - 40.0 * k / nz + sin(0.1 * i);
        p[c] = 1e5 * exp(-0.7 * k / nz);
        vapour[c] = 0.017 * exp(-2.0 * k / nz) * (1 + 0.2 * cos(0.1 * j));
        cloud[c] = 1e-3;
        rain[c] = 1e-4;
    });
    while (begin_step(run)) {
        EVERYWHERE({
            double saturated = 380 / p[c] * exp(17.27 * (t[c] - 273) / (t[c] - 36));
            double excess = (vapour[c] - saturated) / (1 + 1.02e7 * saturated / square(t[c] - 36));
            double condensed = fmax(excess, -cloud[c]), water = cloud[c] + condensed;
            double collected =
                fmin(water, 0.01 * fmax(water - 5e-4, 0.0) + 22 * water * pow(rain[c], 0.875));
            t[c] += 2488 * condensed;
            vapour[c] += 1e-6 - condensed;
            cloud[c] = water - collected;
            rain[c] += collected;
        });
        SWEEP(nz - 1, -1, {
            int column = c - k * dk;
            double water = rain[c] + (k < nz - 1) * falling[column];
            falling[column] = water * fmin(0.9, 1.2 * pow(water, 0.1346));
            rain[c] = water - falling[column] + 1e-9;
        });
        NEST(0, nx, 0, ny, 0, 1, ground[c] += falling[c]);
        END_STEP(ground[c] + t[c]);
    }
}

static void plankton(plain_run_t *run)
{
    GRID(0, 1);
    const double dt = 0.01;
    double *n = FIELD(double), *p = FIELD(double), *z = FIELD(double), *d = FIELD(double);
    double *light = FIELD(double), *unsunk = FIELD(double);
    EVERYWHERE(n[c] = 4 + sin(0.1 * i); p[c] = 0.5 + 0.2 * cos(0.1 * j); z[c] = 0.2; d[c] = 0.1);
    while (begin_step(run)) {
        SWEEP(0, 1, light[c] = (k == 0) + light[c - dk] * exp(-0.04 - 0.03 * p[c - dk]));
        EVERYWHERE({
            double growth = 2 * light[c] * n[c] / (0.5 + n[c]) * p[c];
            double grazing = square(p[c]) / (1 + square(p[c])) * z[c];
            double deaths = 0.05 * (p[c] - 0.01), losses = 0.2 * z[c] * (z[c] - 0.01);
            double decay = 0.1 * d[c];
            n[c] += dt * (decay - growth);
            p[c] += dt * (growth - grazing - deaths);
            z[c] += dt * (0.7 * grazing - losses);
            unsunk[c] = d[c] + dt * (0.3 * grazing + deaths + losses - decay);
        });
        EVERYWHERE(d[c] = unsunk[c] + dt * (unsunk[c - dk] - (k < nz - 1) * unsunk[c]));
        END_STEP(p[c] + square(d[c]));
    }
}

#endif
