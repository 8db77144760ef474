/* The elements of Fortran's arrays, and the check of a translation's results against the
 * original's. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "fortran/call_record.h"

int64_t layout_count(const layout_t *layout)
{
    int64_t count = 1;
    for (int n = 0; n < layout->rank; n++)
        count *= layout->size[n];
    return count;
}

char *layout_at(const layout_t *layout, int64_t number)
{
    char *address = layout->data;
    for (int n = 0; n < layout->rank; number /= layout->size[n++])
        address += number % layout->size[n] * layout->stride[n];
    return address;
}

int element_bytes(element_t element)
{
    return element == ELEMENT_BOOL ? 1 : element == ELEMENT_F64 || element == ELEMENT_I64 ? 8 : 4;
}

double element_get(element_t element, const char *address)
{
    switch (element) {
    case ELEMENT_F64: return *(const double *)address;
    case ELEMENT_F32: return *(const float *)address;
    case ELEMENT_I32: return *(const int32_t *)address;
    case ELEMENT_LOGICAL: return *(const int32_t *)address != 0;
    case ELEMENT_BOOL: return *address != 0;
    default: return (double)*(const int64_t *)address;
    }
}

void element_set(element_t element, char *address, double value)
{
    switch (element) {
    case ELEMENT_F64: *(double *)address = value; break;
    case ELEMENT_F32: *(float *)address = (float)value; break;
    case ELEMENT_I32: *(int32_t *)address = (int32_t)value; break;
    case ELEMENT_LOGICAL: *(int32_t *)address = value != 0; break;
    case ELEMENT_BOOL: *address = (char)(value != 0); break;
    default: *(int64_t *)address = (int64_t)value; break;
    }
}

layout_t layout_copy(const layout_t *layout, element_t element)
{
    layout_t copy = *layout;
    int64_t count = layout_count(layout), bytes = element_bytes(element);
    copy.element = element;
    copy.data = call_allocate(NULL, (size_t)(count * bytes + 1));
    for (int n = 0; n < layout->rank; n++)
        copy.stride[n] = n ? copy.stride[n - 1] * copy.size[n - 1] : bytes;
    for (int64_t n = 0; n < count; n++) {
        if (element == layout->element) /* to the bit, and with no trap on garbage */
            memcpy(copy.data + n * bytes, layout_at(layout, n), (size_t)bytes);
        else
            element_set(element, copy.data + n * bytes,
                        element_get(layout->element, layout_at(layout, n)));
    }
    return copy;
}

/* ---- Checks ---- */

/* Threads may share arrays, so they take turns. An original may call another translated routine. */
static pthread_mutex_t check_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void check_begin(call_record_t *call)
{
    pthread_mutex_lock(&check_mutex);
    call->is_checked = true;
    call->routine->checked_calls++;
    for (argument_t *argument = call->arguments; argument < call->arguments + call->count;
         argument++)
        if (argument->kind == ARGUMENT_ARRAY)
            argument->saved = layout_copy(&argument->layout, argument->layout.element);
}

/* Only elements that have changed are stored to, as the others may be constants. */
void check_turn(call_record_t *call)
{
    for (argument_t *argument = call->arguments; argument < call->arguments + call->count;
         argument++) {
        size_t bytes = (size_t)element_bytes(argument->layout.element);
        for (int64_t n = 0; argument->saved.data && n < layout_count(&argument->layout); n++) {
            char *callers = layout_at(&argument->layout, n),
                 *saved = layout_at(&argument->saved, n), result[8];
            if (memcmp(callers, saved, bytes) == 0)
                continue;
            memcpy(result, callers, bytes);
            memcpy(callers, saved, bytes);
            memcpy(saved, result, bytes);
        }
    }
}

void check_end(void)
{
    pthread_mutex_unlock(&check_mutex);
}

static double largest_finite(const layout_t *layout)
{
    double largest = 0;
    for (int64_t n = 0; n < layout_count(layout); n++) {
        double size = fabs(element_get(layout->element, layout_at(layout, n)));
        largest = isfinite(size) && size > largest ? size : largest;
    }
    return largest;
}

static _Noreturn void report_difference(const call_record_t *call, const argument_t *argument,
                                        int64_t number, double ours, double theirs)
{
    const layout_t *layout = &argument->layout;
    char place[16 * MOST_RANK] = "";
    for (int n = 0, length = 0; n < layout->rank; number /= layout->size[n++])
        length += snprintf(place + length, sizeof(place) - (size_t)length, "%s%d%s", n ? ", " : "(",
                           (int)(number % layout->size[n]) + 1, n + 1 < layout->rank ? "" : ")");
    call_abort("sundog: error: in call %lld of %s, the translation gives %s%s = %.17g, and the "
               "original %.17g%s",
               (long long)call->routine->checked_calls, call->routine->name, argument->name, place,
               ours, theirs, layout->rank ? " (subscripts count from 1)" : "");
}

void check_result(const call_record_t *call, const argument_t *argument, const layout_t *original,
                  double tolerance)
{
    element_t element = original->element;
    _Alignas(double) char scalar[8];
    layout_t translated = argument->saved;
    if (argument->kind == ARGUMENT_SCALAR) {
        translated = (layout_t){scalar, .element = element};
        element_set(element, scalar, argument->value);
    }
    double allowed =
        tolerance > 0 && element <= ELEMENT_F32 ? tolerance * largest_finite(original) : 0;
    for (int64_t n = 0; n < layout_count(original); n++) {
        const char *a = layout_at(&translated, n), *b = layout_at(original, n);
        if (memcmp(a, b, (size_t)element_bytes(element)) == 0)
            continue;
        double ours = element_get(element, a), theirs = element_get(element, b);
        bool agree =
            (isnan(ours) && isnan(theirs)) ||
            (element <= ELEMENT_F32 && tolerance == 0 ? false : fabs(ours - theirs) <= allowed);
        if (!agree)
            report_difference(call, argument, n, ours, theirs);
    }
}
