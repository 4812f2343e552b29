/* The dictionaries and the lists of parameters that calls name by their ids. */
#ifndef CT_CLI_FORMATS_RECORDING_SUPPLEMENTS_H
#define CT_CLI_FORMATS_RECORDING_SUPPLEMENTS_H

#include "base/arena.h"

struct ct_supplement {
    size_t size;
    uint64_t written_to; /* for a writer: which of its files has it, from 1 */
    uint64_t id;         /* from here on, it is the body of its record */
    char bytes[];
};

/* Starts zeroed. A supplement stays in place until the arena is freed. */
struct ct_supplements {
    struct ct_arena arena;
    struct ct_table by_id;
    uint64_t size; /* the memory that they take */
};

/* An id that is there already keeps its bytes. */
struct ct_supplement *ct_supplements_add(struct ct_supplements *supplements, uint64_t id,
                                         const void *bytes, size_t size);
/* NULL if it is not there. */
struct ct_supplement *ct_supplements_find(struct ct_supplements *supplements, uint64_t id);

#endif
