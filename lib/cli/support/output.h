/* Writing a subcommand's result to a file, a folder or stdout. */
#ifndef CT_CLI_SUPPORT_OUTPUT_H
#define CT_CLI_SUPPORT_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* Gathers output in memory, so that it reaches a file whole or not at all. */
struct ct_output {
    FILE *file;
    char *bytes;
    size_t size;
};

FILE *ct_output_begin(struct ct_output *output);
/* Writes it to `path`, or to stdout if that is NULL. False if it printed an error. */
bool ct_output_finish(struct ct_output *output, const char *path);

/* `error` is 0 or -errno from writing `path` (NULL for stdout). False if it printed one. */
bool ct_check_write(int error, const char *path);

/* Makes a folder to write in, with its parents, or ends the command. */
void ct_make_folder(const char *path);

#endif
