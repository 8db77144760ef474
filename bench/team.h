/* An OpenMP team on the cores of Sundog's workers, and memory like that of its fields. */
#ifndef SUNDOG_BENCH_TEAM_H
#define SUNDOG_BENCH_TEAM_H

#include "bench/bench.h"

typedef struct team team_t;
typedef void team_work_t(int thread, void *data);

team_t *team_create(bench_t *bench);
int team_size(const team_t *team);

/* The seconds from a common start until the last thread has done its work. */
double team_time(const team_t *team, team_work_t *work, void *data);

/* Between these, the caller's own parallel loops run on the team, and Sundog must have no work. */
void team_begin(const team_t *team);
void team_end(const team_t *team);

/* Untouched, in huge pages, and at another place in its page than the arrays before it. */
void *team_allocate(size_t bytes);
void team_free(void *array, size_t bytes);

#endif
