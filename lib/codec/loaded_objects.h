/* Tells the doors of the shared libraries of each object, before its constructors run. */
#ifndef CT_CODEC_LOADED_OBJECTS_H
#define CT_CODEC_LOADED_OBJECTS_H

#include <link.h>

#include "config/attach_request.h"

/*
 * Called for a plugin, which may hold a second copy of a codec. Each shared library has one of
 * exported_names.c and no_exported_names.c to define it.
 */
void ct_exported_names_notice(const struct link_map *map);

/* Starts the library, and patches what came with the program, if that has not been done yet. */
void ct_open_doors(void);

/*
 * For `comptrace attach`: makes the stubs of all that is loaded, and has `write` put the patches in
 * place, while no object can come or go. Returns what that does, or -errno.
 */
typedef int ct_patch_writer(const struct ct_patch *patches, size_t count, void *context);
int ct_patch_running_process(const char *debug_folders, ct_patch_writer *write, void *context);

#endif
