#include "fortran/call_record.h"

#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void call_abort(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr); /* other threads that fail wait here for the end */
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void *call_allocate(void *memory, size_t bytes)
{
    memory = realloc(memory, bytes);
    if (!memory)
        call_abort("sundog: error: there is no memory for %zu bytes of a call's arguments", bytes);
    return memory;
}

/* ---- SUNDOG_TRANSLATED ---- */

static enum { MODE_TRANSLATION, MODE_ORIGINAL, MODE_CHECK } mode;
static double tolerance;

static void read_mode(void)
{
    static const char with_tolerance[] = "check=";
    const char *text = getenv("SUNDOG_TRANSLATED");
    if (!text || !*text)
        return;
    char *end = NULL;
    if (!strncmp(text, with_tolerance, strlen(with_tolerance))) {
        locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
        tolerance = strtod_l(text + strlen(with_tolerance), &end, plain);
        freelocale(plain);
    }
    mode = !strcmp(text, "original") ? MODE_ORIGINAL : MODE_CHECK;
    if (mode == MODE_CHECK && strcmp(text, "check") != 0 &&
        !(end && !*end && tolerance > 0 && tolerance < 1))
        call_abort(
            "sundog: error: SUNDOG_TRANSLATED must be 'original', 'check', or one with a tolerance "
            "such as 'check=1e-13', not '%s'",
            text);
}

/* ---- Collecting the arguments ---- */

static char *copy_text(const char *text, size_t length)
{
    char *copy = memcpy(call_allocate(NULL, length + 1), text, length);
    copy[length] = '\0';
    return copy;
}

/* The list only grows, at its head, so it needs no lock. Two threads may add the same routine. */
static known_routine_t *find_routine(const char *name, size_t name_length, const char *text,
                                     size_t text_length)
{
    static _Atomic(known_routine_t *) routines;
    for (known_routine_t *known = routines; known; known = known->next)
        if (known->name_length == name_length && !memcmp(known->name, name, name_length))
            return known;
    known_routine_t *known = call_allocate(NULL, sizeof(*known));
    *known = (known_routine_t){
        routines,    copy_text(name, name_length), copy_text(text, text_length), name_length,
        text_length, .warned = ATOMIC_FLAG_INIT};
    while (!atomic_compare_exchange_weak(&routines, &known->next, known))
        continue;
    return known;
}

void sundog_fortran_call_start(call_record_t **call, const char *name, size_t name_length,
                               const char *text, size_t text_length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_mode);
    *call = call_allocate(NULL, sizeof(call_record_t));
    **call = (call_record_t){find_routine(name, name_length, text, text_length),
                             .wants_original = mode == MODE_ORIGINAL};
}

static call_record_t *started(call_record_t *const *record)
{
    if (!*record)
        call_abort(
            "sundog: error: a sundog_call is used before its `start`, or after its `finish`");
    return *record;
}

static argument_t *add_argument(call_record_t *call, const char *name, size_t length)
{
    if (call->count == call->capacity) {
        call->capacity = 4 * call->capacity + 8;
        call->arguments =
            call_allocate(call->arguments, sizeof(argument_t) * (size_t)call->capacity);
    }
    argument_t *argument = &call->arguments[call->count++];
    length = length < NAME_ROOM ? length : NAME_ROOM - 1;
    memcpy(argument->name, name, length);
    argument->name[length] = '\0';
    argument->widened.data = argument->saved.data = NULL;
    return argument;
}

void sundog_fortran_call_value(call_record_t *const *record, const char *name, size_t length,
                               double value, bool is_param)
{
    argument_t *argument = add_argument(started(record), name, length);
    argument->kind = is_param ? ARGUMENT_PARAM : ARGUMENT_SCALAR;
    argument->value = value;
    argument->layout = (layout_t){0};
}

void sundog_fortran_call_array(call_record_t *const *record, const char *name, size_t length,
                               const layout_t *layout, const char *order, size_t order_length,
                               const int *first, size_t first_count)
{
    static const char letters[] = "ijk123";
    call_record_t *call = started(record);
    argument_t *argument = add_argument(call, name, length);
    argument->kind = ARGUMENT_ARRAY;
    argument->layout = *layout;
    bool fits = layout->rank <= MOST_RANK && order_length == (size_t)layout->rank &&
                (!first || first_count == order_length);
    for (int n = 0; fits && n < layout->rank; n++) {
        const char *letter = memchr(letters, order[n], MOST_RANK);
        fits = letter && !memchr(order, order[n], (size_t)n);
        argument->place[n] = fits ? (int)(letter - letters) : 0;
        argument->first[n] = first ? first[n] : 0;
    }
    if (!fits)
        call_abort("sundog: error: in %s, the array '%s' needs another of the letters %s for each "
                   "of its %d dimensions, and "
                   "as many first indices if any; it has '%.*s'",
                   call->routine->name, argument->name, letters, layout->rank, (int)order_length,
                   order);
    if (layout->element == ELEMENT_I64)
        call_abort(
            "sundog: error: in %s, the array '%s' has 64-bit integers, which no field can hold",
            call->routine->name, argument->name);
}

void sundog_fortran_call_needs(call_record_t *const *record, bool condition)
{
    started(record)->wants_original |= !condition;
}

/* ---- The call ---- */

static sundog_call_array describe(argument_t *argument)
{
    const layout_t *layout = &argument->layout;
    if (layout->element == ELEMENT_BOOL) {
        argument->widened = layout_copy(layout, ELEMENT_I32);
        layout = &argument->widened;
    }
    sundog_call_array array = {argument->name, layout->data,
                               layout->element == ELEMENT_LOGICAL ? SUNDOG_I32
                                                                  : (sundog_type)layout->element,
                               .size = {1, 1, 1, 1, 1, 1}};
    for (int n = 0; n < layout->rank; n++) {
        array.first[argument->place[n]] = argument->first[n];
        array.size[argument->place[n]] = layout->size[n];
        array.stride[argument->place[n]] = layout->stride[n] / element_bytes(layout->element);
    }
    return array;
}

static void narrow(const argument_t *argument)
{
    for (int64_t n = 0; argument->widened.data && n < layout_count(&argument->layout); n++) {
        bool value = element_get(ELEMENT_LOGICAL, layout_at(&argument->widened, n)) != 0;
        char *address = layout_at(&argument->layout, n);
        if (value != (*address != 0))
            *address = (char)value;
    }
}

static sundog_status call_translation(call_record_t *call)
{
    sundog_value parameters[call->count + 1], scalars[call->count + 1];
    sundog_call_array arrays[call->count + 1];
    sundog_call_arguments given = {.parameters = parameters, .scalars = scalars, .arrays = arrays};
    for (argument_t *argument = call->arguments; argument < call->arguments + call->count;
         argument++) {
        if (argument->kind == ARGUMENT_ARRAY)
            arrays[given.array_count++] = describe(argument);
        else if (argument->kind == ARGUMENT_PARAM)
            parameters[given.parameter_count++] = (sundog_value){argument->name, argument->value};
        else
            scalars[given.scalar_count++] = (sundog_value){argument->name, argument->value};
    }
    sundog_status status =
        sundog_call(call->routine->name, call->routine->text, call->routine->text_length, &given);
    const sundog_value *scalar = scalars;
    for (argument_t *argument = call->arguments; argument < call->arguments + call->count;
         argument++) {
        if (argument->kind == ARGUMENT_SCALAR)
            argument->value = scalar++->value;
        narrow(argument);
    }
    return status;
}

void sundog_fortran_call_run(call_record_t *const *record)
{
    call_record_t *call = started(record);
    if (call->wants_original)
        return;
    if (mode == MODE_CHECK)
        check_begin(call);
    sundog_status status = call_translation(call);
    if (status == SUNDOG_ERROR || (status && call->is_checked))
        call_abort("%s\nsundog: note: in a call of %s", sundog_error_message(),
                   call->routine->name);
    if (status && !atomic_flag_test_and_set(&call->routine->warned))
        fprintf(stderr,
                "%s\nsundog: warning: the translation of %s cannot take this call, so the original "
                "runs\n",
                sundog_error_message(), call->routine->name);
    if (call->is_checked)
        check_turn(call);
    call->wants_original = status || call->is_checked;
}

bool sundog_fortran_call_wants_original(call_record_t *const *record)
{
    return started(record)->wants_original;
}

void sundog_fortran_call_result(call_record_t *const *record, const char *name, size_t length,
                                const layout_t *variable)
{
    call_record_t *call = started(record);
    if (!call->is_checked && (call->wants_original || variable->rank))
        return;
    for (const argument_t *argument = call->arguments; argument < call->arguments + call->count;
         argument++) {
        if (strncmp(argument->name, name, length) != 0 || argument->name[length] ||
            argument->kind == ARGUMENT_PARAM)
            continue;
        if (call->is_checked)
            check_result(call, argument,
                         argument->kind == ARGUMENT_ARRAY ? &argument->layout : variable,
                         tolerance);
        else if (argument->kind == ARGUMENT_SCALAR)
            element_set(variable->element, variable->data, argument->value);
        return;
    }
    call_abort("sundog: error: in %s, the result '%.*s' was not given as a scalar or an array",
               call->routine->name, (int)length, name);
}

void sundog_fortran_call_finish(call_record_t **record)
{
    call_record_t *call = started(record);
    for (int n = 0; n < call->count; n++) {
        free(call->arguments[n].widened.data);
        free(call->arguments[n].saved.data);
    }
    if (call->is_checked)
        check_end();
    free(call->arguments);
    free(call);
    *record = NULL;
}
