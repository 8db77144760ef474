/* The command's messages. A failure is recorded where it is found, and printed by a caller that
 * knows whether this is rank 0. The library's failures are printed in the same way. */
#ifndef SUNDOG_CLI_MESSAGES_H
#define SUNDOG_CLI_MESSAGES_H

#include "sundog.h"

/* Records a failure of the command itself, and returns `status`. */
sundog_status message_fail(sundog_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints the recorded failure and forgets it; or, if there is none, the library's last. */
void message_print_failure(void);

/* Prints whole lines on standard error; nothing for "". */
void message_print(const char *text);

/* Fails if anything that was printed on standard output could not be written. */
sundog_status message_flush_output(void);

/* Prints a text of the library on standard output, and frees it. Takes NULL. Gives `status`, unless
 * the text cannot be written. */
sundog_status message_print_output(char *text, sundog_status status);

/* Zeroed memory for the command's buffers, all of which are small. Exits if there is none. */
void *memory_allocate(size_t count, size_t size);

#endif
