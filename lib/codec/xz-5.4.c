/*
 * Wrappers for the coders that came with xz 5.4. They cannot be CT_OPTIONAL: each is a member of
 * its own in liblzma.a, which a weak reference would leave out.
 */
#include "codec/xz_streams.h"

CT_XZ_INIT(CT_XZ_ENCODER, lzma_microlzma_encoder, (const lzma_options_lzma *options), (options),
           ct_xz_from_options(call, options), CT_XZ_STREAM)
CT_XZ_DECODER_INIT(lzma_microlzma_decoder,
                   (uint64_t packed, uint64_t size, unsigned char exact, uint32_t window),
                   (packed, size, exact, window))
CT_XZ_DECODER_INIT(lzma_lzip_decoder, (uint64_t limit, uint32_t flags), (limit, flags))
CT_XZ_INIT(CT_XZ_DECODER, lzma_stream_decoder_mt, (const lzma_mt *options), (options),
           ((struct ct_settings){ .level = COMPTRACE_LEVEL_UNKNOWN,
                                  .workers = (uint16_t)options->threads }),
           CT_XZ_STREAM)
CT_XZ_INIT(CT_XZ_INDEXER, lzma_file_info_decoder,
           (lzma_index * *index, uint64_t limit, uint64_t size), (index, limit, size),
           CT_UNKNOWN_SETTINGS, CT_XZ_STREAM)
