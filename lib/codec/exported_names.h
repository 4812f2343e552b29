/* The door of libcomptrace.so. libcomptrace-patch.so has no_exported_names.c in its place. */
#ifndef CT_CODEC_EXPORTED_NAMES_H
#define CT_CODEC_EXPORTED_NAMES_H

#include <link.h>

/* Tells the door of an object that has just been loaded, and may hold a second copy of a codec. */
void ct_exported_names_notice(const struct link_map *map);

#endif
