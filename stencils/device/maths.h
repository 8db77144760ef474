/* Sundog's transcendental functions on double: sd_exp, sd_log, sd_log10, sd_pow, sd_sinh, sd_cosh,
 * sd_tanh, sd_sin, sd_cos, sd_tan, sd_asin, sd_acos, sd_atan and sd_atan2.
 *
 * They are within 2 ulp over the whole domain, with the special cases of C's Annex F. They use only
 * operations that IEEE 754 fixes to the last bit, so every device gives the same bits, and they do
 * not branch on a CPU, so loops around them vectorise. For that, gcc needs a call of sd_sin,
 * sd_cos or sd_tan to stand outside any condition, since they read a table. */
#ifndef SUNDOG_STENCILS_DEVICE_MATHS_H
#define SUNDOG_STENCILS_DEVICE_MATHS_H

#include "stencils/device/exponential.h"
#include "stencils/device/trigonometric.h"

#endif
