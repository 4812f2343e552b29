/* Short names for a snapshot's files and functions, which still tell them apart. */
#ifndef CT_SNAPSHOT_PLACES_H
#define CT_SNAPSHOT_PLACES_H

#include "snapshot/snapshot.h"

/* Both go by the snapshot's interned strings. */
struct ct_places {
    struct ct_table short_paths;
    struct ct_table files_by_function; /* of scripts */
};

/* If the arena runs out, the answers below are only less exact. */
struct ct_places ct_find_places(struct ct_arena *arena, const comptrace_snapshot *snapshot);

/*
 * The end of a frame's path: its base name, with as many folders as it takes to differ from every
 * other file of the snapshot. NULL if it has no file.
 */
const char *ct_short_path(const struct ct_places *places, const struct comptrace_frame *frame);

/* Whether functions in other files have its name too, as every Python file has a <module>. */
bool ct_has_namesakes(const struct ct_places *places, const struct comptrace_frame *frame);

/* The base name, with its folder if that is what names it, as for __init__.py. */
const char *ct_least_path(const char *path);

#endif
