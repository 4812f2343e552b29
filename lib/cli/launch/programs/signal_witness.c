/* Notes the signals that it gets, and answers questions about them: see cli/launch/witness.h. */
#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "cli/launch/witness.h"

/* If nobody has asked by then, the signal missed our parent, as one from `pkill -P` does. */
enum { MEMORY_MS = 1000 };

static struct {
    unsigned count;
    int64_t latest_ms;
} seen[NSIG];

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static unsigned count_of(int signal)
{
    return now_ms() - seen[signal].latest_ms < MEMORY_MS ? seen[signal].count : 0;
}

static void note_signals(const sigset_t *watched)
{
    siginfo_t signal;
    for (int number; (number = sigtimedwait(watched, &signal, &(struct timespec){ 0 })) > 0;) {
        if (ct_is_sent_by_process(&signal) && signal.si_pid != getppid()) {
            seen[number].count = number < SIGRTMIN ? 1 : count_of(number) + 1;
            seen[number].latest_ms = now_ms();
        }
    }
}

static bool answer(struct ct_witness_question question, const sigset_t *watched,
                   struct pollfd *signals)
{
    note_signals(watched);
    if (!question.signal || question.signal >= NSIG) {
        memset(seen, 0, sizeof seen);
        return false;
    }
    if (!count_of(question.signal) && poll(signals, 1, question.wait_ms) > 0)
        note_signals(watched);
    unsigned count = count_of(question.signal);
    seen[question.signal].count = count ? count - 1 : 0;
    return count;
}

/* It ends when its parent does, for that closes the socket. */
int main(void)
{
    sigset_t watched;
    sigprocmask(SIG_BLOCK, NULL, &watched);
    struct pollfd sources[] = { { .fd = STDIN_FILENO, .events = POLLIN },
                                { .fd = signalfd(-1, &watched, 0), .events = POLLIN } };
    while (poll(sources, 2, -1) > 0) {
        note_signals(&watched);
        if (!sources[0].revents)
            continue;
        struct ct_witness_question question;
        if (read(STDIN_FILENO, &question, sizeof question) != sizeof question)
            return 0;
        uint8_t reply = answer(question, &watched, &sources[1]);
        if (write(STDIN_FILENO, &reply, 1) != 1)
            return 0;
    }
    return 1;
}
