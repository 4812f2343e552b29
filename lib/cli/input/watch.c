#include "cli/input/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/support/messages.h"
#include "profile/live.h"

void ct_open_live(struct ct_profile *profile, const char *path, bool writable)
{
    int fd = open(path, (writable ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        ct_fail("%s: %s", path, strerror(errno));
    struct ct_live_result result = ct_live_map(profile, fd, writable);
    if (result.error)
        ct_fail("%s: %s", path, result.cause);
    close(fd);
}

static volatile sig_atomic_t stop_was_asked;
static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };

static void on_stop(int number)
{
    stop_was_asked = number;
}

void ct_catch_stop_signals(void)
{
    for (size_t i = 0; i < CT_COUNT(stop_signals); i++) {
        struct sigaction inherited;
        sigaction(stop_signals[i], NULL, &inherited);
        if (stop_signals[i] != SIGHUP || inherited.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(stop_signals[i],
                      &(struct sigaction){ .sa_handler = on_stop, .sa_flags = SA_RESTART }, NULL);
    }
}

bool ct_must_stop(void)
{
    return stop_was_asked;
}

bool ct_wait_until(uint64_t time_ns, int fd)
{
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    for (uint64_t now; !stop_was_asked && (now = ct_now_ns()) < time_ns;) {
        uint64_t left = time_ns - now;
        const struct timespec wait = { (time_t)(left / CT_NS_PER_SECOND),
                                       (long)(left % CT_NS_PER_SECOND) };
        if (ppoll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, &wait, &usual) > 0)
            break;
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return !stop_was_asked;
}
