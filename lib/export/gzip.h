/*
 * The gzip format around bytes that are stored as they are. zlib will not do inside a host: it
 * allocates, may not be there, and is one of the codecs that we count.
 */
#ifndef CT_EXPORT_GZIP_H
#define CT_EXPORT_GZIP_H

#include "base/crc32.h"
#include "export/writer.h"

struct ct_gzip {
    struct ct_writer content; /* put the bytes here */
    struct ct_writer *file;
    uint32_t size;
    struct ct_crc32 crc;
};

void ct_gzip_start(struct ct_gzip *gzip, struct ct_writer *file);
void ct_gzip_finish(struct ct_gzip *gzip);

#endif
