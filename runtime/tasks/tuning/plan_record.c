#include "runtime/tasks/tuning/plan_record.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "runtime/machine/cache.h"

static const char *choice_in_words(arena_t *arena, plan_choice_t choice)
{
    return choice.steps_per_pass
               ? arena_format(arena, "fusion %+d, steps per pass %d", choice.fusion,
                              choice.steps_per_pass)
               : arena_format(arena, "fusion %+d, steps per pass by the model", choice.fusion);
}

/* The fingerprint leaves out the size of a mesh, and the statements that look for NaNs. */
static uint64_t job_key(arena_t *arena, const program_t *program, int ranks, target_t target)
{
    const char *job =
        arena_format(arena, "%s %d %d %d %d %d %" PRId64, sundog_version(), ranks, target.gpu,
                     target.steps_per_pass, target.fast_math, program->sections[SECTION_STEP].count,
                     region_count(domain_points(&program->domain, AXES_ALL)));
    return XXH3_64bits_withSeed(job, strlen(job), program->fingerprint);
}

plan_record_t plan_record_create(arena_t *arena, const program_t *program, int ranks,
                                 target_t target, const char *machine, const char *details)
{
    const char *all = arena_format(arena, "%s\n%s", machine, details);
    return (plan_record_t){.name = arena_format(arena, "%016" PRIx64 ".%016" PRIx64 ".plan",
                                                job_key(arena, program, ranks, target),
                                                (uint64_t)XXH3_64bits(all, strlen(all))),
                           .machine = machine,
                           .trials.arena = arena};
}

/* ---- Reading ---- */

static const char *after_line(const char *text)
{
    const char *end = strchrnul(text, '\n');
    return *end ? end + 1 : end;
}

static const char *read_text(arena_t *arena, const char *name)
{
    const char *folder = cache_lasting_folder(arena, "tuning");
    bytes_t file =
        folder ? cache_read(arena, arena_format(arena, "%s/%s", folder, name)) : (bytes_t){0};
    return file.size ? file.data : "";
}

/* Whether the line starts with a choice, which `ending` follows. */
static bool find_choice(const char *line, char ending, plan_choice_t *found)
{
    arena_t scratch = {0};
    bool is_choice = false;
    for (int fusion = -MOST_FUSION; fusion <= MOST_FUSION; fusion++) {
        for (int steps = 0; steps <= MOST_STEPS_PER_PASS && !is_choice; steps++) {
            const char *words = choice_in_words(&scratch, (plan_choice_t){fusion, steps});
            is_choice = strncmp(line, words, strlen(words)) == 0 && line[strlen(words)] == ending;
            if (is_choice)
                *found = (plan_choice_t){fusion, steps};
        }
    }
    arena_free(&scratch);
    return is_choice;
}

void plan_record_read(plan_record_t *record, plan_search_t *search)
{
    const char *text = read_text(record->trials.arena, record->name);
    if (!find_choice(text, '\n', &search->best))
        return;
    for (const char *line = text; *line; line = after_line(line)) {
        plan_choice_t tried;
        if (!find_choice(line, ':', &tried))
            continue;
        *search_tried(search, tried) = true;
        text_add(&record->trials, "%.*s\n", (int)strcspn(line, "\n"), line);
    }
}

/* NULL if no file of the cache has such a name. */
static const char *find_newest(arena_t *arena, const char *pattern)
{
    const char *folder = cache_lasting_folder(arena, "tuning"), *newest = NULL;
    DIR *listing = folder ? opendir(folder) : NULL;
    if (!listing)
        return NULL;
    time_t latest = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat status;
        if (fnmatch(pattern, entry->d_name, 0) == 0 &&
            fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && status.st_mtime >= latest) {
            latest = status.st_mtime;
            newest = arena_format(arena, "%s", entry->d_name);
        }
    }
    closedir(listing);
    return newest;
}

/* The line on the machine may be damaged, so it is cut at what is not printable ASCII. */
static void apply_newest(plan_t *plan, const program_t *program, int ranks)
{
    arena_t *arena = &plan->arena;
    uint64_t key = job_key(arena, program, ranks, plan->target);
    const char *name = plan_may_vary(plan)
                           ? find_newest(arena, arena_format(arena, "%016" PRIx64 ".*.plan", key))
                           : NULL;
    const char *text = name ? read_text(arena, name) : "", *machine = after_line(text);
    plan_choice_t best;
    if (!find_choice(text, '\n', &best))
        return;
    int length = 0;
    while (machine[length] >= ' ' && machine[length] <= '~')
        length++;
    plan_choose(plan, best);
    plan->tuned = arena_format(arena, "%s; %.*s", choice_in_words(arena, best), length, machine);
}

bool plan_as_recorded(plan_t *plan, program_t *program, int ranks, const int blocks[2])
{
    apply_newest(plan, program, ranks);
    return plan_make(plan, program, ranks, blocks, 1);
}

/* ---- Writing ---- */

bool plan_record_add(plan_record_t *record, plan_choice_t best, plan_choice_t tried,
                     const char *outcome)
{
    arena_t scratch = {0};
    text_add(&record->trials, "%s: %s\n", choice_in_words(&scratch, tried), outcome);
    const char *folder = cache_lasting_folder(&scratch, "tuning");
    const char *text =
        arena_format(&scratch, "%s\ntimed on %s\n\n%s", choice_in_words(&scratch, best),
                     record->machine, text_string(&record->trials));
    bool kept = folder && folder_make(&scratch, folder) == 0 &&
                cache_write(&scratch, arena_format(&scratch, "%s/%s", folder, record->name), text,
                            strlen(text));
    arena_free(&scratch);
    return kept;
}
