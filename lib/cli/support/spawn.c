#include "cli/support/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/support/memory.h"
#include "cli/support/strings.h"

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

int ct_spawn(char *const *argv, FILE *input, FILE *output, FILE *errors)
{
    FILE *const streams[] = { input, output, errors };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    fflush(NULL);
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (streams[fd])
            posix_spawn_file_actions_adddup2(&actions, fileno(streams[fd]), fd);
        else
            posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    }
    signal(SIGCHLD, SIG_DFL);
    pid_t child;
    int status, error = posix_spawn(&child, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return -error;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return -errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

FILE *ct_memory_file(void)
{
    return ct_check_alloc(fdopen(memfd_create("comptrace", MFD_CLOEXEC), "w+"));
}
