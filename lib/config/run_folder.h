/*
 * `run` and `record` name the library through a folder of this name, which lies beside it. The
 * library then knows who loaded it, even in a child that has lost the other variables.
 */
#ifndef CT_CONFIG_RUN_FOLDER_H
#define CT_CONFIG_RUN_FOLDER_H

#include <stdbool.h>
#include <string.h>

#define CT_RUN_FOLDER "comptrace-run.d"

static inline bool ct_mentions_run_folder(const char *paths)
{
    return strstr(paths, "/" CT_RUN_FOLDER "/");
}

#endif
