/* The files that `merge` and `export` are given: by name, in folders, or listed on stdin. */
#ifndef CT_CLI_INPUT_PATHS_H
#define CT_CLI_INPUT_PATHS_H

#include <stdbool.h>
#include <stddef.h>

#define CT_INPUTS_HELP                                                                             \
    "A PROFILE may be a folder, which stands for all the files under it that are not\n"            \
    "hidden, or -, for a list of paths on stdin. A file that cannot be read is named\n"            \
    "and skipped, and the exit status is then 2.\n"

/* Prints an error and returns false if the file cannot be used. */
typedef bool ct_input_visitor(void *context, const char *path);

struct ct_input_counts {
    size_t used, skipped;
};

/* `paths` ends in NULL; if it is empty, stdin lists them. `own_output` is skipped in folders. */
struct ct_input_counts ct_visit_inputs(char *const *paths, const char *own_output,
                                       ct_input_visitor *visit, void *context);

#endif
