/*
 * The gzip format around bytes that are stored as they are. zlib will not do inside a host: it
 * allocates, may not be there, and is one of the codecs that we count.
 */
#ifndef CT_EXPORT_GZIP_H
#define CT_EXPORT_GZIP_H

#include "export/writer.h"

struct ct_gzip {
    struct ct_writer content; /* put the bytes here */
    struct ct_writer *file;
    uint32_t crc, size;
    uint32_t crc_table[256];
};

void ct_gzip_start(struct ct_gzip *gzip, struct ct_writer *file);
void ct_gzip_finish(struct ct_gzip *gzip);

#endif
