#include "runtime/tasks/stages/subnormals.h"

#ifdef __SSE2__
#include <xmmintrin.h>
#else
#include <fenv.h>
#endif

static const double SLOW = 2;             /* times the quickest call; less may be noise */
static const double NOTICEABLE = 0.25;    /* of all the time in kernels */
static const double FEWEST_SECONDS = 0.5; /* that are worth a warning */

void pace_note(pace_t *pace, double seconds, bool underflowed)
{
    if (pace->quickest == 0 || seconds < pace->quickest)
        pace->quickest = seconds;
    pace->total = pace->total + seconds;
    if (underflowed && seconds > SLOW * pace->quickest)
        pace->lost = pace->lost + seconds - pace->quickest;
}

void pace_warn(const pace_t *paces, int count, text_t *warnings)
{
    double total = 0, lost = 0;
    for (int n = 0; n < count; n++) {
        total += paces[n].total;
        lost += paces[n].lost;
    }
    if (lost > FEWEST_SECONDS && lost > NOTICEABLE * total)
        text_add(
            warnings,
            "sundog: warning: subnormal numbers seem to have cost %.0f%% of the time in kernels; "
            "--fast-math flushes them to zero, and gives up the same bits\n",
            100 * lost / total);
}

/* Other processors are not slowed. */
void subnormals_flush(bool flush)
{
#ifdef __SSE2__
    enum { RESULTS_AND_OPERANDS = 0x8040 };
    _mm_setcsr(flush ? _mm_getcsr() | RESULTS_AND_OPERANDS
                     : _mm_getcsr() & ~(unsigned)RESULTS_AND_OPERANDS);
#else
    (void)flush;
#endif
}

/* On x86, <fenv.h> also reloads the x87 unit, after which kernels are 3% slower on Zen 3. */
void subnormals_forget(void)
{
#ifdef __SSE2__
    _MM_SET_EXCEPTION_STATE(_MM_GET_EXCEPTION_STATE() & ~(unsigned)_MM_EXCEPT_UNDERFLOW);
#else
    feclearexcept(FE_UNDERFLOW);
#endif
}

bool subnormals_met(void)
{
#ifdef __SSE2__
    return _MM_GET_EXCEPTION_STATE() & _MM_EXCEPT_UNDERFLOW;
#else
    return fetestexcept(FE_UNDERFLOW);
#endif
}
