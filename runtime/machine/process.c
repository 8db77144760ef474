#include "runtime/machine/process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/error.h"

static const char *read_to_end(arena_t *arena, int file)
{
    text_t text = {.arena = arena};
    char buffer[4096];
    ssize_t size;
    while ((size = read(file, buffer, sizeof(buffer))) > 0 || (size < 0 && errno == EINTR))
        if (size > 0 && text.length < ERROR_MESSAGE_SIZE)
            text_add(&text, "%.*s", (int)size, buffer);
    return text_string(&text);
}

outcome_t process_run(arena_t *arena, const char *const *arguments, char *const *environment)
{
    outcome_t outcome = {.output = ""};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        outcome.error = errno;
        return outcome;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child;
    outcome.error =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (!outcome.error) {
        outcome.output = read_to_end(arena, ends[0]);
        /* If the host model ignores SIGCHLD, the status stays 0 even after a failure. */
        while (waitpid(child, &outcome.status, 0) < 0 && errno == EINTR)
            continue;
    }
    close(ends[0]);
    return outcome;
}

const char *process_ending(arena_t *arena, outcome_t outcome)
{
    if (outcome.error)
        return strerror(outcome.error);
    if (WIFSIGNALED(outcome.status))
        return strsignal(WTERMSIG(outcome.status));
    return outcome.status ? arena_format(arena, "exit status %d", WEXITSTATUS(outcome.status))
                          : "it left no result";
}
