/* The plain loops of the lattice Boltzmann method: one nest that pulls and collides. */
#ifndef SUNDOG_BENCH_PLAIN_LATTICE_H
#define SUNDOG_BENCH_PLAIN_LATTICE_H

#include "bench/plain/nests.h"

enum { DIRECTIONS = 19 };

#define LID 0.1
#define REYNOLDS 100

/* The lattice's velocity q along an axis. It is a constant once the loops over q are unrolled. */
FUNCTION int velocity(int q, int axis)
{
    const int velocities[3][DIRECTIONS] = {
        {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0},
        {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1},
        {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1}};
    return velocities[axis][q];
}

FUNCTION double weight(int q)
{
    return q == 0 ? 1.0 / 3 : q < 7 ? 1.0 / 18 : 1.0 / 36;
}

FUNCTION int opposite(int q)
{
    return q == 0 ? 0 : q % 2 ? q + 1 : q - 1;
}

FUNCTION int from_wall(int index, int size, int speed)
{
    return speed == 1 ? index == 0 : speed == -1 ? index == size - 1 : 0;
}

typedef struct moments {
    double density, u, v, w;
} moments_t;

FUNCTION moments_t moments_of(const double *f, int stride)
{
    moments_t sums = {0, 0, 0, 0};
    UNROLLED
    for (int q = 0; q < DIRECTIONS; q++) {
        sums.density += f[q * stride];
        sums.u += velocity(q, 0) * f[q * stride];
        sums.v += velocity(q, 1) * f[q * stride];
        sums.w += velocity(q, 2) * f[q * stride];
    }
    double inverse = 1 / sums.density;
    moments_t moments = {sums.density, sums.u * inverse, sums.v * inverse, sums.w * inverse};
    return moments;
}

FUNCTION double speed_squared(moments_t m)
{
    return square(m.u) + square(m.v) + square(m.w);
}

FUNCTION void collide(const double *arrived, double omega, double *next, int stride)
{
    moments_t m = moments_of(arrived, 1);
    UNROLLED
    for (int q = 0; q < DIRECTIONS; q++) {
        double along = velocity(q, 0) * m.u + velocity(q, 1) * m.v + velocity(q, 2) * m.w;
        double equilibrium =
            weight(q) * m.density * (1 + 3 * along + 4.5 * square(along) - 1.5 * speed_squared(m));
        next[q * stride] = arrived[q] + omega * (equilibrium - arrived[q]);
    }
}

FUNCTION void pull(const double *f, int volume, int dj, int dk, int n, int i, int j, int k,
                   double *arrived)
{
    UNROLLED
    for (int q = 0; q < DIRECTIONS; q++) {
        int x = velocity(q, 0), y = velocity(q, 1), z = velocity(q, 2);
        int walls = from_wall(i, n, x) + from_wall(j, n, y) + from_wall(k, n, z);
        double push = z == -1 ? (k == n - 1) * (6 * weight(q) * x * LID) : 0;
        arrived[q] = walls ? f[opposite(q) * volume] + push : f[q * volume - x - y * dj - z * dk];
    }
}

static void lattice(plain_run_t *run)
{
    GRID(1, 1);
    const double omega = 1 / (3 * LID * nx / REYNOLDS + 0.5);
    double *f = FIELDS(double, DIRECTIONS), *next = FIELDS(double, DIRECTIONS);
    for (int q = 0; q < DIRECTIONS; q++)
        EVERYWHERE(f[c + q * volume] = weight(q));
    while (begin_step(run)) {
        EVERYWHERE({
            double arrived[DIRECTIONS];
            pull(f + c, volume, dj, dk, nx, i, j, k, arrived);
            collide(arrived, omega, next + c, volume);
        });
        SWAP(f, next);
        END_STEP(speed_squared(moments_of(f + c, volume)));
    }
}

#endif
