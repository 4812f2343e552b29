/* Tells the doors of the shared libraries of each object, before its constructors run. */
#ifndef CT_CODEC_LOADED_OBJECTS_H
#define CT_CODEC_LOADED_OBJECTS_H

#include <link.h>

/*
 * Called for a plugin, which may hold a second copy of a codec. Each shared library has one of
 * exported_names.c and no_exported_names.c to define it.
 */
void ct_exported_names_notice(const struct link_map *map);

/* Starts the library, and patches what came with the program, if that has not been done yet. */
void ct_open_doors(void);

#endif
