#include "runtime/isolation.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

bool isolation_is_safe(void)
{
    struct utsname system;
    return access("/dev/infiniband", F_OK) != 0 ||
           (uname(&system) == 0 && strverscmp(system.release, "5.12") >= 0);
}

/* Open descriptors stay valid, so that the function does not fail for lack of them. */
static bool cut_off_files(void)
{
    int nothing = open("/dev/null", O_RDWR);
    DIR *folder = nothing < 0 ? NULL : opendir("/proc/self/fd");
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor != dirfd(folder))
            dup2(nothing, descriptor);
    }
    closedir(folder);
    return setrlimit(RLIMIT_FSIZE, &(struct rlimit){0}) == 0;
}

static void leave_on_signal(int number)
{
    (void)number;
    _exit(EXIT_FAILURE);
}

/* The host's handlers would treat the child's end as that of the job, and a crash would dump core.
 */
static void take_over_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, leave_on_signal);
    signal(SIGALRM, SIG_DFL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGWINCH, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

/* A child has none of OpenMP's threads, and would wait for them for ever. */
static void do_without_openmp(void)
{
    void (*set_levels)(int) = (void (*)(int))dlsym(RTLD_DEFAULT, "omp_set_max_active_levels");
    if (set_levels)
        set_levels(0);
}

static void skip_exit_handlers(void)
{
    _exit(EXIT_FAILURE);
}

static _Noreturn void be_child(bool (*function)(void *data), void *data, double seconds)
{
    take_over_signals();
    time_t whole = (time_t)seconds;
    const struct itimerval limit = {
        .it_value = {whole, (suseconds_t)(1e6 * (seconds - (double)whole))}};
    setitimer(ITIMER_REAL, &limit, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    do_without_openmp();
    bool isolated = cut_off_files() && atexit(skip_exit_handlers) == 0;
    _exit(isolated && function(data) ? EXIT_SUCCESS : EXIT_FAILURE);
}

isolation_t isolation_run(bool (*function)(void *data), void *data, double seconds)
{
    pid_t child = fork();
    if (child == 0)
        be_child(function, data, seconds);
    int status = -1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        return ISOLATION_TIMED_OUT;
    return status == 0 ? ISOLATION_SUCCEEDED : ISOLATION_FAILED;
}
