/* Which of the catalog's functions a symbol is, whatever a build has done to its name. */
#ifndef CT_LOADER_PATCHING_NAMES_H
#define CT_LOADER_PATCHING_NAMES_H

#include "catalog/functions.h"

enum { CT_PREFIX_SIZE = 128 };

enum ct_name_kind {
    CT_WHOLE_FUNCTION,
    CT_COLD_PART,
    CT_CLONE /* such as deflate.constprop.0 */
};

struct ct_name {
    enum ct_function function;
    enum ct_name_kind kind;
    char prefix[CT_PREFIX_SIZE]; /* such as "Cr_z_" or "duckdb_zstd::", or empty */
};

/* `room` bytes may be read, and the last is a NUL. One thread at a time. */
bool ct_recognise_name(const char *symbol, size_t room, struct ct_name *name);

#endif
