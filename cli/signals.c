#include "cli/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "cli/progress.h"

/* `timeout` sends its signal to the process and then to its group, which is still one request. */
static const double ECHO_SECONDS = 0.05;

static sigset_t deferred;
static pthread_t listener;
static atomic_bool signalled;

/* The first process of a container ignores a signal that has no handler, hence the _exit. */
static void end_process(int number)
{
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number);
}

static void *listen_for_signals(void *unused)
{
    double first_time = -1;
    for (int number = 0; sigwait(&deferred, &number) == 0;) {
        if (number != SIGINT)
            signalled = true;
        if (number == SIGUSR1)
            continue;
        if (first_time < 0)
            first_time = clock_seconds();
        else if (number == SIGINT || clock_seconds() - first_time > ECHO_SECONDS)
            end_process(number);
    }
    return unused;
}

/* For a library's thread that unblocks the signals. */
static void pass_on(int number)
{
    pthread_kill(listener, number);
}

/* SIGINT ends a run at once, unless the process was started with it ignored, as shells do for a
 * command in the background. Then it takes two. */
void signals_defer(void)
{
    struct sigaction interrupt;
    sigaction(SIGINT, NULL, &interrupt);
    sigemptyset(&deferred);
    sigaddset(&deferred, SIGTERM);
    sigaddset(&deferred, SIGUSR1);
    if (interrupt.sa_handler == SIG_IGN)
        sigaddset(&deferred, SIGINT);
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &deferred, &before);
    if (pthread_create(&listener, NULL, listen_for_signals, NULL) != 0) {
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        return;
    }
    pthread_detach(listener);
    struct sigaction action = {.sa_handler = pass_on, .sa_mask = deferred, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
}

bool signals_have_come(void)
{
    return signalled;
}
