/* Telling what a loaded object is: a codec's library, or a copy of comptrace. */
#ifndef CT_LOADER_IDENTIFY_H
#define CT_LOADER_IDENTIFY_H

#include <link.h>

#include "catalog/codecs.h"

/* Only the two shared libraries export this. See process/second_copy.h. */
#define CT_SHARE_STATE_FUNCTION "comptrace_private_share_state"

/* The usual _init of every object calls this, if some object exports it. The shared libraries do.
 */
#define CT_LOAD_NOTIFIER "__gmon_start__"

/* The object that gets those calls, or NULL. A program that was built with -pg takes them. */
const struct link_map *ct_first_notified(void);
/* Whether that is this copy of the library. */
bool ct_is_told_of_plugins(void);

/* Whether the object exports a copy of the codec, going by a function that we never wrap. */
bool ct_is_codec_library(const struct link_map *map, enum ct_codec codec);

/* Whether the object came with the program, though none of those asks for it. */
bool ct_is_preload(const struct link_map *map);

/* Whether the object is one of our shared libraries, or has linked the archive. */
bool ct_is_copy_of_us(const struct link_map *map);

/* Whether a function that the object exports is a wrapper or a hook of some copy of the library. */
bool ct_is_our_definition(const struct link_map *map, const char *name);

#endif
