#include "runtime/api/doctor_advice.h"

#include <math.h>
#include <string.h>

#include "profile/table.h"

/* Ranks with the same trouble share one line. */
typedef struct advice {
    const char *words;
    int first_rank, rank_count;
} advice_t;

typedef struct adviser {
    arena_t *arena;
    int rank, rank_count;
    LIST(advice_t) list;
} adviser_t;

static void advise(adviser_t *adviser, const char *words)
{
    FOR_EACH (known, adviser->list) {
        if (strcmp(known->words, words) == 0) {
            known->rank_count++;
            return;
        }
    }
    LIST_PUSH(adviser->arena, adviser->list, {words, adviser->rank, 1});
}

static void advise_on_cores(adviser_t *adviser, const findings_t *rank)
{
    if (rank->launched > 1 && adviser->rank_count == 1)
        advise(adviser,
               arena_format(adviser->arena,
                            "The launcher started %d processes, but each runs alone. Use the "
                            "mpirun of the MPI named above, or give srun the --mpi that suits it.",
                            rank->launched));
    if (rank->oversubscribed)
        advise(adviser, "Workers share processors, which suits checking results and not timing. "
                        "Start fewer ranks on the node, or ask for more cores.");
    static const char label[] = "warning: ";
    for (const char *line = rank->warnings; (line = strstr(line, label));) {
        line += strlen(label);
        advise(adviser, arena_format(adviser->arena, "Part of the node is idle: %.*s.",
                                     (int)strcspn(line, "\n"), line));
    }
}

static void advise_on_gpus(adviser_t *adviser, const findings_t *rank)
{
    if (!rank->gpus[0] && rank->cuda_gpus)
        advise(adviser,
               "A GPU stays unused, because of --device cpu or because other ranks see none. "
               "Give every rank one, and check CUDA_VISIBLE_DEVICES.");
    if (!rank->on_cuda && !rank->cuda_gpus && rank->has_nvidia_card)
        advise(adviser, arena_format(adviser->arena,
                                     "The node has an NVIDIA GPU that CUDA cannot use: %s. Check "
                                     "the job's GPUs, the driver, and how Sundog was built.",
                                     rank->no_cuda));
    if (rank->gpus[0] && rank->gpu_sharers > 1)
        advise(adviser, "Ranks share a GPU and take turns on it. Start one rank for each GPU.");
    if (rank->on_cuda && adviser->rank_count > 1 && !rank->sends_from_gpus)
        advise(adviser,
               rank->mpi_reads_gpus
                   ? "Halos pass through main memory, though MPI is CUDA-aware. StarPU sends them "
                     "from GPU to GPU only with Open MPI, and unless STARPU_MPI_GPUDIRECT is 0."
                   : "Halos pass through main memory. To send them from GPU to GPU, build StarPU "
                     "and Sundog with an Open MPI that is CUDA-aware.");
}

static void advise_on_tools(adviser_t *adviser, const findings_t *rank)
{
    if (rank->no_kernels[0])
        advise(adviser, arena_format(adviser->arena, "Kernels for the CPU cannot be made: %s",
                                     rank->no_kernels));
    if (!rank->cache_lasts)
        advise(adviser,
               "The cache cannot be written, so every run compiles its kernels again. Name "
               "a writable folder in SUNDOG_CACHE.");
    if (!rank->has_fxt)
        advise(adviser, "For traces that ViTE and pajeng open, build StarPU with --enable-fxt.");
}

static void print_advice(const adviser_t *adviser, text_t *text)
{
    text_add(text, "\n%s\n", adviser->list.count ? "What to change" : "Nothing needs to change.");
    FOR_EACH (advice, adviser->list) {
        text_add(text, "  - ");
        if (advice->rank_count < adviser->rank_count) {
            text_add(text, "Rank %d", advice->first_rank);
            if (advice->rank_count > 1)
                text_add(text, " and %d more", advice->rank_count - 1);
            text_add(text, ": ");
        }
        text_add(text, "%s\n", advice->words);
    }
}

bool doctor_advise(const findings_t *ranks, int count, text_t *text)
{
    arena_t *arena = text->arena;
    adviser_t adviser = {.arena = arena, .rank_count = count};
    table_t table = {"Ranks", "GPUs",
                     .headings = {"rank", "host", "binding", "workers", "bound to", "memory"}};
    bool can_run = true;
    for (; adviser.rank < count; adviser.rank++) {
        const findings_t *rank = &ranks[adviser.rank];
        table_row_t row = {
            rank->gpus[0] ? rank->gpus : "none",
            .cells = {arena_format(arena, "%d", adviser.rank), rank->host, rank->binding,
                      arena_format(arena, "%d", rank->workers),
                      rank->cores[0] ? rank->cores : "nothing",
                      words_for_bytes(arena, rank->bandwidth > 0 ? rank->bandwidth : NAN, "/s")}};
        LIST_PUSH(arena, table.rows, row);
        advise_on_cores(&adviser, rank);
        advise_on_gpus(&adviser, rank);
        advise_on_tools(&adviser, rank);
        can_run &= rank->gpus[0] || !rank->no_kernels[0];
    }
    table_print(&table, text);
    print_advice(&adviser, text);
    return can_run;
}
