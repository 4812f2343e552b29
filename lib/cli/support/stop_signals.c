#include "cli/support/stop_signals.h"

#include <poll.h>
#include <signal.h>

#include "base/clock.h"
#include "base/compiler.h"

static volatile sig_atomic_t stop_signal;
static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };

static void on_stop(int number)
{
    stop_signal = number;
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

bool ct_stop_requested(void)
{
    return stop_signal;
}

bool ct_wait_until(uint64_t time_ns, int fd)
{
    /* Signals arrive only inside ppoll, so none is lost between the check and the wait. */
    sigset_t all, original;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &original);
    for (uint64_t now; !stop_signal && (now = ct_now_ns()) < time_ns;) {
        uint64_t left = time_ns - now;
        const struct timespec wait = { (time_t)(left / CT_NS_PER_SECOND),
                                       (long)(left % CT_NS_PER_SECOND) };
        if (ppoll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, &wait, &original) > 0)
            break;
    }
    sigprocmask(SIG_SETMASK, &original, NULL);
    return !stop_signal;
}
