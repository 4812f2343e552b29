#include "cli/support/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"

/* A shell's exit statuses. */
enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, SIGNALLED = 128 };

int ct_child_start(struct ct_child *child, char *const *argv, ct_exec_function *exec,
                   const void *context)
{
    *child = (struct ct_child){ .pid = -1, .wait_status = W_EXITCODE(CANNOT_EXECUTE, 0) };
    /* If we inherited SIGCHLD as ignored, the child's status would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    /* A successful exec closes the pipe. After a failed one, the child writes errno into it. */
    int error_pipe[2];
    if (pipe2(error_pipe, O_CLOEXEC) != 0)
        return -errno;
    child->pid = fork();
    if (child->pid == 0) {
        exec(argv, context);
        int cause = errno;
        bool was_sent = write(error_pipe[1], &cause, sizeof cause) == sizeof cause;
        _exit(was_sent && cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE);
    }
    int error = child->pid < 0 ? errno : 0;
    child->is_running = !error;
    close(error_pipe[1]);
    if (!error && read(error_pipe[0], &error, sizeof error) > 0)
        ct_child_wait(child, 0);
    close(error_pipe[0]);
    return -error;
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * CT_NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

bool ct_child_wait(struct ct_child *child, int options)
{
    struct rusage usage = { 0 };
    if (TEMP_FAILURE_RETRY(wait4(child->pid, &child->wait_status, options, &usage)) == 0)
        return false;
    child->is_running = false;
    child->cpu_ns = nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
    return true;
}

int ct_child_exit_status(const struct ct_child *child)
{
    int status = child->wait_status;
    return WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

/* `context` is an array of the three streams. */
static void exec_with_streams(char *const *argv, const void *context)
{
    FILE *const *streams = context;
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        int source = streams[fd] ? fileno(streams[fd]) : open("/dev/null", O_RDWR | O_CLOEXEC);
        /* If the two are equal, dup2 leaves FD_CLOEXEC set. */
        if (source < 0 || dup2(source, fd) < 0 || fcntl(fd, F_SETFD, 0) != 0)
            return;
    }
    execv(argv[0], argv);
}

int ct_run_tool(char *const *argv, FILE *input, FILE *output, FILE *errors)
{
    FILE *const streams[] = { input, output, errors };
    struct ct_child child;
    fflush(NULL);
    int error = ct_child_start(&child, argv, exec_with_streams, streams);
    if (error)
        return error;
    ct_child_wait(&child, 0);
    return ct_child_exit_status(&child);
}

char *ct_find_program(const char *name)
{
    if (strchr(name, '/'))
        return ct_asprintf("%s", name);
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        char *path = ct_asprintf("%.*s/%s", length ? length : 1, length ? folder : ".", name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
        free(path);
        if (!*(folder += length))
            return NULL;
    }
}

FILE *ct_memory_file(void)
{
    return ct_check_alloc(fdopen(memfd_create("comptrace", MFD_CLOEXEC), "w+"));
}
