/* Running another program, with no shell in between. */
#ifndef CT_CLI_SUPPORT_SPAWN_H
#define CT_CLI_SUPPORT_SPAWN_H

#include <stdio.h>

/* A name without a slash is sought on PATH. Returns a path to be freed, or NULL. */
char *ct_find_program(const char *name);

/* Waits for it. A NULL stream is /dev/null. Returns its exit status, 128 + a signal, or -errno. */
int ct_spawn(char *const *argv, FILE *input, FILE *output, FILE *errors);

/* A file with no name, which is gone once it is closed. */
FILE *ct_memory_file(void);

#endif
