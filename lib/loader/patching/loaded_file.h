/* A loaded object as the search for copies needs it: its image, and the file that it came from. */
#ifndef CT_LOADER_PATCHING_LOADED_FILE_H
#define CT_LOADER_PATCHING_LOADED_FILE_H

#include "loader/object.h"
#include "loader/patching/copies.h"

struct ct_image ct_loaded_image(const struct ct_object *object);
/* From the start of its first segment to the end of the last that has all of `flags`. */
struct ct_range ct_loaded_range(const struct ct_image *image, uint32_t flags);
const char *ct_loaded_path(const struct ct_object *object);

/* Fills in the search. `file` is left zeroed if it cannot be read, or is now another build. */
void ct_open_loaded_file(const struct ct_object *object, struct ct_elf_file *file,
                         struct ct_copy_search *search);

/* Whether its _init is the C library's usual one, which calls CT_LOAD_NOTIFIER. */
bool ct_announces_itself(const struct ct_object *object);

#endif
