/* Running another program, with no shell in between. */
#ifndef CT_CLI_SUPPORT_CHILD_H
#define CT_CLI_SUPPORT_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct ct_child {
    pid_t pid; /* negative if there was no fork */
    int wait_status;
    bool is_running;
    uint64_t cpu_ns; /* its own, and that of the descendants that it waited for */
};

/* Runs in the child, and ends in an exec. If it returns, errno says what failed. */
typedef void ct_exec_function(char *const *argv, const void *context);

/*
 * Returns 0 once the exec has succeeded, or -errno. On failure the child is over already, with the
 * status that a shell would give.
 */
int ct_child_start(struct ct_child *child, char *const *argv, ct_exec_function *exec,
                   const void *context);
/* `options` are those of waitpid. False if the child is still running. */
bool ct_child_wait(struct ct_child *child, int options);
/* As a shell has it: 128 + the signal, if one ended the child. */
int ct_child_exit_status(const struct ct_child *child);

/* Runs the file argv[0] to its end. A NULL stream is /dev/null. Returns its status, or -errno. */
int ct_run_tool(char *const *argv, FILE *input, FILE *output, FILE *errors);

/* A name without a slash is sought on PATH. Returns a path to be freed, or NULL. */
char *ct_find_program(const char *name);

/* For a tool's streams: a file with no name, which is gone once it is closed. */
FILE *ct_memory_file(void);

#endif
