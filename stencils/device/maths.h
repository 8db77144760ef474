/* Sundog's transcendental functions on double.
 *
 * They are within 2 ulp over the whole domain, with the special cases of C's Annex F. The exception
 * is sd_lgamma near its zeros below 0, where the error is under 2 ulp of 1. They use only
 * operations that IEEE 754 fixes to the last bit, so every device gives the same bits.
 *
 * But for those of special.h, they do not branch on a CPU, so loops around them vectorise. For
 * that, gcc needs a call of sd_sin, sd_cos or sd_tan to stand outside any condition, since they
 * read a table. */
#ifndef SUNDOG_STENCILS_DEVICE_MATHS_H
#define SUNDOG_STENCILS_DEVICE_MATHS_H

#include "stencils/device/exponential.h"
#include "stencils/device/special.h"
#include "stencils/device/trigonometric.h"

#endif
