/* Forecasting a scalar on the host, without taking the steps. The forecast is the backward slice of
 * `step` for that scalar: the assignments that it depends on, with the `if` and `repeat` around
 * them. There is none if the scalar depends on a field, through a reduction, or on a `while`. */
#ifndef SUNDOG_STENCILS_FORECAST_H
#define SUNDOG_STENCILS_FORECAST_H

#include "stencils/program.h"

typedef LIST(struct forecast_statement) forecast_list_t;

typedef struct forecast {
    bool *needs; /* for each scalar of the program, whether it is in the slice */
    forecast_list_t statements;
} forecast_t;

/* False if the scalar cannot be forecast. */
bool forecast_make(forecast_t *forecast, arena_t *arena, program_t *program, int scalar);

/* Whether the statements may assign a scalar that it needs. */
bool forecast_is_changed_by(const forecast_t *forecast, const statement_list_t *statements);

/* Does to the scalars that it needs what the step with this number would. */
void forecast_step(const forecast_t *forecast, int64_t step, double *scalars);

#endif
