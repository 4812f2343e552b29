#include "cli/launch/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/launch/installed.h"
#include "config/run_folder.h"

#define PROGRAM_NAME "signal-witness"

enum {
    /* systemd signals a unit's processes one by one, and `timeout` us first and then the group. */
    SENDER_DELAY_MS = 5,
    PATIENCE_MS = 50
};

static void exec_on_socket(char *const *argv, const void *socket)
{
    if (dup2(*(const int *)socket, STDIN_FILENO) >= 0 && fcntl(STDIN_FILENO, F_SETFD, 0) == 0)
        execve(argv[0], (char *[]){ PROGRAM_NAME, NULL }, (char *[]){ NULL });
}

void ct_witness_start(struct ct_witness *witness)
{
    witness->socket = -1;
    char *program = ct_find_installed(CT_RUN_FOLDER "/" PROGRAM_NAME, false);
    int ends[2];
    if (program && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
        if (ct_child_start(&witness->process, &program, exec_on_socket, &ends[1]) == 0)
            witness->socket = ends[0];
        else
            close(ends[0]);
        close(ends[1]);
    }
    free(program);
}

void ct_witness_end(struct ct_witness *witness)
{
    if (witness->socket < 0)
        return;
    kill(witness->process.pid, SIGKILL);
    ct_child_wait(&witness->process, 0);
    close(witness->socket);
    witness->socket = -1;
}

static bool ask(const struct ct_witness *witness, int signal, uint8_t wait_ms)
{
    struct ct_witness_question question = { (uint8_t)signal, wait_ms };
    if (witness->socket < 0 || send(witness->socket, &question, sizeof question, MSG_NOSIGNAL) < 0)
        return false;
    /* The group may have been stopped, and we alone continued. */
    struct pollfd reply = { .fd = witness->socket, .events = POLLIN };
    while (poll(&reply, 1, PATIENCE_MS) == 0)
        kill(witness->process.pid, SIGCONT);
    uint8_t answer = 0;
    return TEMP_FAILURE_RETRY(recv(witness->socket, &answer, 1, 0)) == 1 && answer;
}

void ct_witness_forget_all(const struct ct_witness *witness)
{
    ask(witness, 0, 0);
}

bool ct_witness_saw(const struct ct_witness *witness, int signal)
{
    /* Real-time signals are queued, so each of ours has its own twin there. */
    if (signal >= SIGRTMIN)
        return ask(witness, signal, 0);
    if (!ask(witness, signal, SENDER_DELAY_MS))
        return false;
    /* The others merge while they are pending, so one that has come meanwhile is the same. */
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    while (sigtimedwait(&only, NULL, &(struct timespec){ 0 }) == signal)
        ask(witness, signal, 0);
    return true;
}
