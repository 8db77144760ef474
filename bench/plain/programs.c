/* The list of all plain loops. For a GPU, nvcc compiles this file with the benchmark. For a CPU,
 * the benchmark compiles it when it runs, so that it suits the processor as Sundog's kernels do. */
#include "bench/plain/columns.h"
#include "bench/plain/diffusion.h"
#include "bench/plain/flows.h"
#include "bench/plain/lattice.h"
#include "bench/plain/solvers.h"
#include "bench/plain/waves.h"

/* The loops round otherwise than Sundog, and conjugate gradients amplify the difference. */
#define DOUBLES 1e-9
#define AMPLIFIED 1e-6
#define FLOATS 1e-4

static const plain_program_t programs[] = {
    {"acoustic", acoustic, FLOATS},
    {"box27", box27, DOUBLES},
    {"burgers", burgers, DOUBLES},
    {"coast", coast, DOUBLES},
    {"denoise", denoise, FLOATS},
    {"five_points", five_points, DOUBLES},
    {"gray_scott", gray_scott, DOUBLES},
    {"hdiff", hdiff, DOUBLES},
    {"lattice", lattice, DOUBLES},
    {"level_set", level_set, DOUBLES},
    {"life", life, DOUBLES},
    {"maxwell", maxwell, FLOATS},
    {"nine_points", nine_points, DOUBLES},
    {"ocean", ocean, DOUBLES},
    {"phase_field", phase_field, FLOATS},
    {"plankton", plankton, DOUBLES},
    {"poisson", poisson, AMPLIFIED},
    {"red_black", red_black, DOUBLES},
    {"relaxation", relaxation, DOUBLES},
    {"seven_points", seven_points, DOUBLES},
    {"shallow", shallow, DOUBLES},
    {"tracers", tracers, DOUBLES},
    {"warm_rain", warm_rain, DOUBLES},
    {"weno", weno, DOUBLES},
    {NULL, NULL, 0},
};

#ifdef __CUDACC__
const plain_program_t *plain_programs_for_gpu(void)
#else
const plain_program_t *plain_programs_for_cpu(void)
#endif
{
    return programs;
}
