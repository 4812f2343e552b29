/* Names for a JIT's code, from the lines of `START SIZE NAME` in its /tmp/perf-PID.map. */
#ifndef CT_CLI_SYMBOLS_PERF_MAP_H
#define CT_CLI_SYMBOLS_PERF_MAP_H

#include <sys/types.h>

#include "base/arena.h"
#include "cli/symbols/debug_files.h"
#include "snapshot/site.h"

/* Starts zeroed. A map can grow to gigabytes, so only the names that are asked for are kept. */
struct ct_perf_map {
    struct ct_list places; /* by address */
    struct ct_table frames_by_name;
    bool is_of_v8;
    off_t read_size; /* of the file, when it was last tried on all the places */
};

bool ct_is_perf_map(const struct comptrace_module *module);

/*
 * Finds names for a list of the module's frames, in a profile that ended at `unix_ns`. False if
 * some lack one because there is no map to trust.
 */
bool ct_perf_map_read(struct ct_perf_map *map, struct ct_arena *arena,
                      const struct ct_search_paths *paths, const struct ct_list *frames,
                      uint64_t unix_ns);

/*
 * After that: the frame with its names, if any. It has no module or offset, so that one function's
 * frames are equal wherever it was compiled to, and in whichever process.
 */
struct ct_frame ct_perf_map_frame(const struct ct_perf_map *map, uint64_t return_address);

#endif
