/* The plain loops as CUDA kernels. */
#include "bench/plain/programs.c"
