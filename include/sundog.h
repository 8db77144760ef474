/* Sundog: a task-graph runtime for stencil workflows.
 *
 * A program is text in the stencil language, plus any hand-written stages. A context holds MPI and
 * StarPU. A run is a program's fields on a context; it is advanced step by step. docs/api.md is the
 * guide.
 *
 * Calls marked "collective" are made by every rank, in the same order and with the same arguments,
 * and give every rank the same status and message. One thread at a time may call the library,
 * except where a function says otherwise. Structures gain members at their end, with zero as the
 * default, so fill them with initialisers. Indices are global and start at 0, in the order i, j, k.
 */
#ifndef SUNDOG_H
#define SUNDOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Errors ---- */

typedef enum sundog_status {
    SUNDOG_OK = 0,
    SUNDOG_ERROR = 1,     /* a mistake in the program or a file, or a failure of the machine */
    SUNDOG_WRONG_CALL = 2 /* a bad argument, an unknown name, or calls in the wrong order */
} sundog_status;

/* The message of this thread's last failed call, ready to print, without a final newline. */
const char *sundog_error_message(void);

const char *sundog_version(void);

/* ---- Hand-written stages ---- */

typedef enum sundog_type { SUNDOG_F64, SUNDOG_F32, SUNDOG_I32 } sundog_type;

typedef enum sundog_mode { SUNDOG_READ = 1, SUNDOG_WRITE = 2, SUNDOG_READ_WRITE = 3 } sundog_mode;

/* How a stage uses one field. One that it writes is read at no other i or j. */
typedef struct sundog_access {
    const char *field; /* the field used when the stage is called without arguments */
    sundog_mode mode;
    int before[3], after[3]; /* the access extent: how far reads go to lower and higher indices */
    bool no_corners;         /* no read is shifted along both i and j */
    sundog_type type;
    const char *neighbours; /* on a mesh, the neighbourhood that it is read through; default none */
} sundog_access;

/* One block's part of a field. The stride is 0 along an axis that the field lacks. */
typedef struct sundog_array {
    void *data;                  /* for an OpenCL function, a cl_mem */
    ptrdiff_t offset, stride[3]; /* in elements */
} sundog_array;

#define SUNDOG_AT(type, array, i, j, k)                                                            \
    (((type *)(array).data)[(array).offset + (i) * (array).stride[0] + (j) * (array).stride[1] +   \
                            (k) * (array).stride[2]])

/* The work of one call of a stage function. */
typedef struct sundog_block {
    int begin[3], end[3];       /* compute the points with begin <= index < end */
    const sundog_array *arrays; /* in the order of the accesses */
    const double *scalars;      /* in the order of the stage's scalars */
    void *stream;               /* on a GPU, the cudaStream_t or cl_command_queue to launch on */
    void *user_data;
    const sundog_array *neighbours; /* on a mesh, each access's table of ints; j is the slot */
} sundog_block;

/* Returns 0, or anything else to end the run with an error. Called from several threads at once. */
typedef int (*sundog_stage_function)(const sundog_block *block);

typedef struct sundog_stage {
    const char *name;
    const sundog_access *accesses;
    int access_count;
    const char *const *scalars; /* names of the scalars and parameters that it reads */
    int scalar_count;
    sundog_stage_function cpu;  /* any of the three functions may be NULL */
    sundog_stage_function cuda; /* a host function that launches kernels and does not wait */
    void *user_data;
    sundog_stage_function opencl; /* a host function that enqueues kernels and does not wait */
} sundog_stage;

/* ---- Unstructured meshes; see docs/mesh-files.md ---- */

typedef enum sundog_location { SUNDOG_CELLS, SUNDOG_EDGES, SUNDOG_VERTICES } sundog_location;

/* The neighbours of each element, as entries[element * width + slot]. */
typedef struct sundog_table {
    const int *entries;
    int width;
} sundog_table;

/* A whole mesh. Arrays of three go by location. All but the cells' vertices may be left out. */
typedef struct sundog_mesh {
    int count[3];
    sundog_table tables[3][3];                /* [from][to] */
    const double *longitude[3], *latitude[3]; /* in radians */
    const int *cell_ranks; /* which rank, from 0, computes each cell; default: METIS chooses */
    int first_index;       /* 0 or 1. Lower entries are empty slots; so, with 1, is count + 1. */
    bool slots_first;      /* tables are entries[slot * count + element], as in ICON */
    bool planar;           /* `longitude` and `latitude` hold x and y */
    double radius;         /* of the sphere, in metres; default 6371229 */
    double period[2];      /* of a plane that wraps around along x or y; default none */
} sundog_mesh;

/* One rank's part of a mesh: its own elements, and at least the ring of others around them. */
typedef struct sundog_mesh_part {
    sundog_mesh local;     /* by the rank's own indices, and without `cell_ranks` */
    const int *numbers[3]; /* of its elements in the whole mesh, from `first_index` */
    const bool *owned[3];  /* each element is owned by one rank; default: all that the rank lists */
} sundog_mesh_part;

/* ---- Host arrays, which a host model owns; docs/porting.md is the guide ---- */

/* One rank's array for a field: the rank's subdomain, with a halo around it. */
typedef struct sundog_host_array {
    const char *field;
    void *data; /* the element with the lowest indices, which is in the halo if there is one */
    sundog_type type;
    int before[3], after[3]; /* the halo's widths towards lower and higher indices */
    int size[3];             /* with the halo; checked where it is not 0 */
    ptrdiff_t stride[3];     /* in elements; default: no gaps, with i fastest and then j */
    int nproma;  /* if not 0, the plane is one list, i fastest, cut into blocks of this length; i
                    then stands for the place in a block and j for the block, which follows k */
    bool on_gpu; /* `data` is CUDA device memory */
} sundog_host_array;

/* ---- Programs: configure, then load, then query. None of this needs MPI. ---- */

typedef struct sundog_program sundog_program;

sundog_status sundog_program_create(sundog_program **program);
void sundog_program_destroy(sundog_program *program);

/* Overrides a parameter, or the first value of a scalar. */
sundog_status sundog_program_set(sundog_program *program, const char *name, double value);

/* The same with the length of a dimension of a netCDF file, such as a grid's size. */
sundog_status sundog_program_set_from_file(sundog_program *program, const char *name,
                                           const char *path, const char *dimension);

/* The same with all the values in a file of `name = value` lines, or in a Fortran namelist. */
sundog_status sundog_program_read_settings(sundog_program *program, const char *path);

/* As sundog_program_set, but a run may then be restored from a checkpoint that has another value,
 * and goes on with this one. See docs/restart.md. */
sundog_status sundog_program_change(sundog_program *program, const char *name, double value);

/* Makes a stage that the program's text can call. The description is copied. */
sundog_status sundog_program_add_stage(sundog_program *program, const sundog_stage *stage);

/* Makes runs fail at the first NaN or infinity that a stage stores, at some cost in speed. */
sundog_status sundog_program_stop_at_nan(sundog_program *program);

/* Gives the program the mesh in an ICON, MPAS, UGRID, ESMF or SCRIP file; or, for the path
 * "icosahedron:N", the built-in sphere of 20 * 4^N triangles. The file must stay there until the
 * runs are created. Choices may follow the path, as in "m.nc,radius=3389500"; see
 * docs/mesh-files.md. */
sundog_status sundog_program_read_mesh(sundog_program *program, const char *path);

/* The same with a host model's tables, which are copied. Every rank gives the same. */
sundog_status sundog_program_set_mesh(sundog_program *program, const sundog_mesh *mesh);

/* Makes runs compile nothing, and take their kernels from a folder of sundog_program_compile. */
sundog_status sundog_program_use_kernels(sundog_program *program, const char *folder);

/* Reads and checks the text, from a file or from a string that messages call `name`. */
sundog_status sundog_program_load(sundog_program *program, const char *path);
sundog_status sundog_program_load_text(sundog_program *program, const char *name, const char *text);

/* The warnings of the check, ready to print; empty if there are none. */
const char *sundog_program_warnings(const sundog_program *program);

/* The declared fields, in order. A name is NULL for a number out of range. */
int sundog_program_field_count(const sundog_program *program);
const char *sundog_program_field_name(const sundog_program *program, int field);

/* The field's size along each axis; 1 along an axis that it lacks. */
sundog_status sundog_program_field_shape(const sundog_program *program, const char *field,
                                         int shape[3]);

/* Where a field lies along an axis of n cells. Face m is before cell m. */
typedef enum sundog_placement {
    SUNDOG_ON_CELLS,         /* also along an axis that the field lacks */
    SUNDOG_ON_FACES,         /* n + 1 of them; the last belongs to the rank with the last cell */
    SUNDOG_ON_PERIODIC_FACES /* n of them */
} sundog_placement;

sundog_status sundog_program_field_placement(const sundog_program *program, const char *field,
                                             sundog_placement placement[3]);

/* Whether the program has a mesh. If so, `mesh` gets all nine tables, counting from 0, in memory
 * that the program owns. A table that would have more than 32 slots, as at a pole, has no entries.
 */
bool sundog_program_mesh(const sundog_program *program, sundog_mesh *mesh);

/* A sundog_location, whose elements are the field's i; or -1 for any other field or name. */
int sundog_program_field_location(const sundog_program *program, const char *field);

int sundog_program_report_count(const sundog_program *program);
const char *sundog_program_report_name(const sundog_program *program, int report);

/* Whether the program has a `stop`, and so may end a run by itself. */
bool sundog_program_can_stop(const sundog_program *program);

/* SUNDOG_IR is the program after each compiler pass, for people to read; see docs/plan.md. */
typedef enum sundog_format { SUNDOG_TEXT, SUNDOG_DOT, SUNDOG_JSON, SUNDOG_IR } sundog_format;

typedef struct sundog_plan_options {
    int ranks;     /* default 1 */
    int blocks[2]; /* per rank along i and j; default 1 x 1 */
    sundog_format format;
    int steps_per_pass; /* as for a run */

    /* As for a run, to see which would be copied. They need no data. */
    const sundog_host_array *arrays;
    int array_count;

    bool gpu; /* plan for GPUs, not CPUs */

    /* A rank's figures for the predicted time, in bytes a second and seconds; default: typical. */
    double memory_bandwidth, link_bandwidth, latency;
} sundog_plan_options;

/* Describes the stages, kernels and exchanges. The caller frees `*text` with free(). */
sundog_status sundog_program_plan(sundog_program *program, const sundog_plan_options *options,
                                  char **text);

/* Gives the program in a file, which holds text or JSON, in the form SUNDOG_TEXT or SUNDOG_JSON;
 * see docs/json.md. Only its syntax is checked. The caller frees `*text` with free(). */
sundog_status sundog_program_print(const char *path, sundog_format format, char **text);

typedef struct sundog_compile_options {
    const char *architecture; /* such as "native" or "sm_90"; default: the C compiler's own */
    int steps_per_pass;       /* these two must be those of the runs */
    bool fast_math;
} sundog_compile_options;

/* Compiles kernels ahead of time into the program's folder, for one kind of CPU or CUDA GPU. They
 * serve any ranks, blocks and arrays; docs/porting.md says which parameters and sizes. */
sundog_status sundog_program_compile(sundog_program *program,
                                     const sundog_compile_options *options);

/* ---- The context: one at a time in a process ---- */

typedef struct sundog_context sundog_context;

typedef enum sundog_device {
    SUNDOG_DEVICE_AUTO, /* GPUs if every rank has one, by CUDA or else OpenCL; else the CPU */
    SUNDOG_DEVICE_CPU,
    SUNDOG_DEVICE_CUDA,
    SUNDOG_DEVICE_OPENCL,
    SUNDOG_DEVICE_HYBRID /* GPUs, and the cores too where that is faster */
} sundog_device;

typedef struct sundog_context_options {
    sundog_device device;
    const char *trace_folder; /* where to leave a StarPU trace; default none */
    int64_t trace_steps[2];   /* the first and the last step to trace; default the whole run */

    /* The ranks, if not all of the job's: the address of an MPI_Comm, or of a Fortran handle. */
    const void *communicator;
    const int *fortran_communicator;
} sundog_context_options;

/* Collective. Starts MPI if the caller has not; else it needs MPI_THREAD_SERIALIZED or more. It
 * takes the GPU that the calling thread already uses. Any call's `options` may be NULL. */
sundog_status sundog_context_create(const sundog_context_options *options,
                                    sundog_context **context);

/* Collective. Stops the workers, writes the trace, and ends MPI if the context started it. */
sundog_status sundog_context_destroy(sundog_context *context);

int sundog_context_rank(const sundog_context *context);
int sundog_context_rank_count(const sundog_context *context);

/* Collective. Gives every rank the status and message of the first rank that passes a failure, so
 * that all ranks stop together after a call that is not collective. */
sundog_status sundog_context_agree(sundog_context *context, sundog_status status);

/* In place of sundog_program_set_mesh. Each rank then computes the cells that it owns, and its host
 * arrays hold the elements of its part, in that order. */
sundog_status sundog_context_set_mesh(sundog_context *context, sundog_program *program,
                                      const sundog_mesh_part *part);

/* Collective, while the context has no run. Gives rank 0 a report on the build and on each rank's
 * place, with advice, and other ranks NULL. Fails if programs cannot run. The caller frees `*text`
 * with free(), after a failure too. */
sundog_status sundog_context_examine(sundog_context *context, char **text);

/* ---- Runs. Every call is collective, but for those that say otherwise. ---- */

typedef struct sundog_run sundog_run;

/* What a run refuses unless it is allowed; see docs/command.md. They are bits, to be added. */
typedef enum sundog_allowance {
    SUNDOG_ALLOW_NAN = 1,                /* a state that gains NaNs or infinities */
    SUNDOG_ALLOW_OVERWRITE = 2,          /* replacing a file whose contents would be lost */
    SUNDOG_ALLOW_NEW_INPUTS = 4,         /* a restart with other inputs than its checkpoint's */
    SUNDOG_ALLOW_NEW_TIME = 8,           /* a restart with another meaning of time */
    SUNDOG_ALLOW_FORCED_INIT = 16,       /* forcing that replaces what `init` has assigned */
    SUNDOG_ALLOW_OTHER_COORDINATES = 32, /* an input that does not lie where the others do */
    SUNDOG_ALLOW_OTHER_DATES = 64,       /* forcing whose dates or calendar are not the run's */
    SUNDOG_ALLOW_OTHER_UNITS = 128,      /* an input in other units than its field's */
    SUNDOG_ALLOW_LOST_INPUT = 256,       /* an input that `init` overwrites without using it */
    SUNDOG_ALLOW_UNCHECKED_STAGES = 512, /* hand-written stages whose first call is not checked */
    SUNDOG_ALLOW_GAPS = 1024,     /* continuing a file that lacks records before the checkpoint */
    SUNDOG_ALLOW_OLD_INIT = 2048, /* a change that leaves what `init` made of the old value */
    SUNDOG_ALLOW_OMITTED_LAND = 4096 /* subdomains that leave out rectangles; see docs/porting.md */
} sundog_allowance;

typedef struct sundog_run_options {
    int blocks[2];      /* per rank along i and j; default: one for each worker */
    bool reference;     /* use the plain interpreter, with the whole grid on every rank */
    int steps_per_pass; /* temporal blocking: 1 to 8, where the step allows; default: chosen */
    bool fast_math;     /* fuse multiply-adds and flush subnormals, giving up the same bits */
    bool tune;          /* time each kernel's variants in the first steps, and keep the fastest */

    /* These are each rank's own. Its subdomain is share_begin <= index < share_end along i and j;
     * by default Sundog decomposes the grid. Its arrays stand for fields, and are the caller's
     * until they are released. */
    int share_begin[2], share_end[2];
    const sundog_host_array *arrays;
    int array_count;
    void *stream; /* the cudaStream_t of the caller's work on arrays on a GPU */

    bool check_stages; /* check every call of a hand-written stage, not just the first */
    int allow;         /* a sum of sundog_allowance */
} sundog_run_options;

/* Plans and compiles the program and sets its fields to 0. The run keeps the program alive. */
sundog_status sundog_run_create(sundog_context *context, sundog_program *program,
                                const sundog_run_options *options, sundog_run **run);

/* Waits, and closes the files. A failure that shows only now is left to sundog_context_destroy. */
void sundog_run_destroy(sundog_run *run);

/* One line on ranks, devices and blocks; and advice ready to print, or "". Not collective. */
const char *sundog_run_description(const sundog_run *run);
const char *sundog_run_warnings(const sundog_run *run);

/* In place of a number of steps: as many as come before the program's `stop`. */
#define SUNDOG_UNTIL_STOP INT64_MAX

/* Submits `init`, the first time, and then `steps` steps, or fewer if the program stops. It returns
 * before they have run, so a failure may show only in a later call. */
sundog_status sundog_run_advance(sundog_run *run, int64_t steps);

/* The same, but it also ends after the first step that reaches a model time, which is in the units
 * that the program describes. `most_steps` may be SUNDOG_UNTIL_STOP. It waits for each step only if
 * the length of a step depends on the fields. See docs/time.md. */
sundog_status sundog_run_advance_until(sundog_run *run, double time, int64_t most_steps);

/* Whether the steps so far reach a time, up to the rounding of their sum. Not collective. */
bool sundog_run_has_reached(sundog_run *run, double time);

/* Waits, and gives the model time. `words` may be NULL. Else it gets the date, if the time has
 * dates, in a text that lasts until the next call of this function. */
sundog_status sundog_run_get_time(sundog_run *run, double *time, const char **words);

/* The model time that a number, a duration such as "10d", or a date stands for. Not collective. */
sundog_status sundog_run_parse_time(const sundog_run *run, const char *text, double *time);

/* Whether a `stop` has ended the run, which then takes no more steps. Not collective. */
bool sundog_run_has_stopped(const sundog_run *run);

/* Waits for all that was submitted. */
sundog_status sundog_run_wait(sundog_run *run);

/* Fails if the fields or scalars that later steps read have gained NaNs or infinities. The run can
 * still be read or restored. Saving and writing check this too; a wait, an acquire and the reports
 * do so only now and then. See docs/command.md. */
sundog_status sundog_run_check_state(sundog_run *run);

/* Hands a field's array to Sundog, or with NULL, all that the caller holds. While the caller holds
 * any, the run takes no steps and gives no access to fields. */
sundog_status sundog_run_release(sundog_run *run, const char *field);

/* Waits, and gives a field's array back, or with NULL, all. It holds the field's values in the
 * rank's subdomain, unless `mode` is SUNDOG_WRITE. With SUNDOG_READ it must stay as it is. */
sundog_status sundog_run_acquire(sundog_run *run, const char *field, sundog_mode mode);

/* The latest step that this rank's workers have reached. Not collective; any thread may call it. */
int64_t sundog_run_progress(const sundog_run *run);

/* Evaluates the reports into `values`, which has sundog_program_report_count() entries. */
sundog_status sundog_run_reports(sundog_run *run, double *values);

sundog_status sundog_run_get_scalar(sundog_run *run, const char *name, double *value);
sundog_status sundog_run_set_scalar(sundog_run *run, const char *name, double value);

/* Copies the box begin <= index < end of a field, with i fastest. Every rank gets, or gives, the
 * whole box. NULL for `begin` and `end` means the whole field. */
sundog_status sundog_run_get_field(sundog_run *run, const char *field, const int begin[3],
                                   const int end[3], double *values);
sundog_status sundog_run_set_field(sundog_run *run, const char *field, const int begin[3],
                                   const int end[3], const double *values);

/* Where a field's points lie along one axis: point (i, j, k) is at values[i * stride[0] + j *
 * stride[1] + k * stride[2]]. On a curvilinear grid the strides along both i and j are not 0. */
typedef struct sundog_coordinate {
    const char *name, *units;
    const double *values; /* NULL if the axis has only its indices */
    ptrdiff_t stride[3];
} sundog_coordinate;

/* Gives rank 0 the coordinates that an output would give the field, and the other ranks none. They
 * last until the next call of this function. */
sundog_status sundog_run_get_coordinates(sundog_run *run, const char *field,
                                         sundog_coordinate coordinates[3]);

/* Finds subdomains that hold about equal sums of a field, such as a sea mask, and gives
 * this rank's, for the options of another run. */
sundog_status sundog_run_weigh(sundog_run *run, const char *field, int share_begin[2],
                               int share_end[2]);

/* Fills a field or a scalar from a netCDF variable, in a file or in those that match a pattern.
 * Packing is undone and missing values become NaN. Choices may follow the variable's name, as in
 * "u,level=0,lon=10:20". With "every=N" or "by=date" among them it is forcing, until it is read
 * again; and may then also be a column of points, as "rivers.flow". See docs/forcing.md. */
sundog_status sundog_run_read(sundog_run *run, const char *name, const char *path,
                              const char *variable);

/* Announces such a read to a loaded program that has no run yet. If it is "linear" forcing, the
 * steps then interpolate it on their device, and every run must have it. Without this call the host
 * does that before each step, to the same bits. Not collective, but every rank makes it. */
sundog_status sundog_program_prepare_read(sundog_program *program, const char *name,
                                          const char *variable);

/* Fails if the steps up to that one would: as some forcing has no record, replaces what `init`
 * assigns, or is not that of the checkpoint that was restored. Not collective. */
sundog_status sundog_run_check_forcing(const sundog_run *run, int64_t last_step);

/* The same for the steps until a time, or up to `*last_step` if that comes first. It also fails if
 * the time is past. If the last of those steps can be foreseen, `*last_step` becomes that. */
sundog_status sundog_run_check_until(sundog_run *run, double time, int64_t *last_step);

/* What a record holds of the states after the steps of its interval. They are bits, to be added. */
typedef enum sundog_statistic { SUNDOG_MEAN = 1, SUNDOG_MIN = 2, SUNDOG_MAX = 4 } sundog_statistic;

typedef struct sundog_output_options {
    const char *const *fields; /* or scalars, or reports; default: all fields */
    int field_count;
    int64_t every; /* a record after each step that is a multiple of this; default: only one, now */
    int deflate;   /* the level of lossless compression, from 1 to 9; default none */
    double zfp;    /* compress with ZFP, to at most this absolute error; default: no loss */

    const char *period; /* in place of `every`, a duration such as "6h" or "1month" */
    int statistics;     /* a sum of sundog_statistic; default: the state at the record's time */
    bool single;        /* store f64 values as f32 */

    /* Only the points with begin <= index < end. Negative indices count from the end of a field's
     * axis, and an `end` of 0 is that end. */
    int begin[3], end[3];
} sundog_output_options;

/* Adds the gathering of an output's statistics to the steps of a loaded program that has no run
 * yet. An output without statistics needs no such call. Not collective, but every rank makes it. */
sundog_status sundog_program_prepare_output(sundog_program *program,
                                            const sundog_output_options *options);

/* Whether the program has a field, and else whether it has a scalar or a report, of this name. */
bool sundog_program_has_field(const sundog_program *program, const char *name);
bool sundog_program_has_number(const sundog_program *program, const char *name);

typedef enum sundog_file_use {
    SUNDOG_FILE_INPUT,
    SUNDOG_FILE_OUTPUT,     /* for sundog_run_output */
    SUNDOG_FILE_SERIES,     /* for sundog_run_record */
    SUNDOG_FILE_STATE,      /* for sundog_run_write */
    SUNDOG_FILE_CHECKPOINT, /* for sundog_run_save */
    SUNDOG_FILE_OTHER       /* the caller writes it itself */
} sundog_file_use;

/* Announces a file that the run will read or write, so that a mistake shows before the first step.
 * It makes the checks of the call that is to write the file, changes nothing, and keeps other runs
 * from writing it until this one is destroyed. Announce inputs first, and restore the run before
 * announcing the rest. `options` are those of an output, or else NULL. */
sundog_status sundog_run_claim(sundog_run *run, const char *path, sundog_file_use use,
                               const sundog_output_options *options);

/* Replaces a file by one with these bytes, or leaves it as it was. This needs no run. */
sundog_status sundog_replace_file(const char *path, const void *bytes, size_t size);

/* Starts a CF netCDF file of records, once `init` has been submitted or the run restored. A
 * restored run goes on with the file that it finds; any other replaces it. A thread writes the
 * records, so a failure may show only in a later call. */
sundog_status sundog_run_output(sundog_run *run, const char *path,
                                const sundog_output_options *options);

/* Waits until the records and series so far are on the disk. From then until the next step, the
 * caller may use netCDF and HDF5 itself. */
sundog_status sundog_run_flush(sundog_run *run);

/* Writes every field to a netCDF file. A file already there is replaced only by a whole new one. */
sundog_status sundog_run_write(sundog_run *run, const char *path);

/* From now on, writes what the program records at a list of points to a file: CSV if its name ends
 * in ".csv", else netCDF. A run that was not restored and has taken no step replaces a file; any
 * other continues it from the run's step. The file is up to date after each call that waits. */
sundog_status sundog_run_record(sundog_run *run, const char *points, const char *path);

/* Writes a checkpoint: the fields, the scalars, the number of steps, and what the run has read. A
 * file already there is replaced only by a whole new one that is on the disk. It stays if the state
 * has gained NaNs, or if it is a checkpoint of a later step. */
sundog_status sundog_run_save(sundog_run *run, const char *path);

/* The same beside the steps: it returns once the state is being copied, if there is memory for a
 * copy. The next save or flush waits for the file, and fails if that could not be written. */
sundog_status sundog_run_start_save(sundog_run *run, const char *path);

/* Fails now if a save at that step would, because the file is a checkpoint of a later one. */
sundog_status sundog_run_check_save(sundog_run *run, const char *path, int64_t step);

/* Takes the place of `init` and of all the steps before the checkpoint, whose number
 * sundog_run_progress then gives. A file that is refused leaves the run as it was. */
sundog_status sundog_run_restore(sundog_run *run, const char *path);

/* ---- Calls of a program as a subroutine; see docs/calls.md. These need no MPI and no context, and
 * any number of threads may make them at once. ---- */

/* An array that stands for a field, or for all the components of a field array. Its lists go by i,
 * j, k and the field's extra dimensions. It may hold more or fewer points than the field. */
typedef struct sundog_call_array {
    const char *field;
    void *data; /* its first element */
    sundog_type type;
    int first[6];        /* the field's indices of that element */
    int size[6];         /* 1 along an axis that the field lacks */
    ptrdiff_t stride[6]; /* in elements */
} sundog_call_array;

typedef struct sundog_value {
    const char *name;
    double value;
} sundog_value;

typedef struct sundog_call_arguments {
    const sundog_value *parameters;
    int parameter_count;
    sundog_value *scalars; /* they get the values that the step leaves */
    int scalar_count;
    const sundog_call_array *arrays;
    int array_count;
} sundog_call_arguments;

/* Runs the program's `step` once on the arguments. The name must stand for one text in a process,
 * as the text is read only for new parameters or names. SUNDOG_WRONG_CALL has changed nothing, and
 * includes a text that is refused. */
sundog_status sundog_call(const char *name, const char *text, size_t length,
                          const sundog_call_arguments *arguments);

/* ---- Traces. This needs no MPI. ---- */

/* Explains the trace in a folder, and writes profile.html and timeline.json there, or in
 * `output_folder` if that is not NULL. The caller frees `*text` with free(), even on failure. */
sundog_status sundog_trace_profile(const char *folder, const char *output_folder, char **text);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
