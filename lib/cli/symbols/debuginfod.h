/* Fetching debug files from the servers in DEBUGINFOD_URLS, through elfutils' client. */
#ifndef CT_CLI_SYMBOLS_DEBUGINFOD_H
#define CT_CLI_SYMBOLS_DEBUGINFOD_H

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
struct ct_debuginfod {
    struct debuginfod_client *client;
    uint64_t limit_ns; /* for all downloads together; 0 until the first is asked for */
    uint64_t spent_ns, last_end_ns;
};

bool ct_debuginfod_is_wanted(void);

/*
 * Returns the file's path in the client's cache, to be freed, or NULL. The build ID is in hex.
 * Progress and failures are told on stderr, where the file is called `name`.
 */
char *ct_debuginfod_fetch(struct ct_debuginfod *debuginfod, const char *build_id, const char *name);
void ct_debuginfod_end(struct ct_debuginfod *debuginfod);

#endif
