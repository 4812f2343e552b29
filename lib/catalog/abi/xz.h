/* What we use of lzma.h. */
#ifndef CT_CATALOG_ABI_XZ_H
#define CT_CATALOG_ABI_XZ_H

#include <stddef.h>
#include <stdint.h>

enum { LZMA_FILTERS_MAX = 4, LZMA_PRESET_LEVEL_MASK = 0x1f };

#define LZMA_PRESET_EXTREME (UINT32_C(1) << 31)
#define LZMA_VLI_UNKNOWN UINT64_MAX
#define LZMA_FILTER_LZMA1 UINT64_C(0x4000000000000001)
#define LZMA_FILTER_LZMA1EXT UINT64_C(0x4000000000000002)
#define LZMA_FILTER_DELTA UINT64_C(0x03)
#define LZMA_FILTER_LZMA2 UINT64_C(0x21)

typedef struct lzma_index_s lzma_index;

typedef enum {
    LZMA_OK = 0,
    LZMA_STREAM_END = 1,
    LZMA_MEM_ERROR = 5,
    LZMA_BUF_ERROR = 10,
    LZMA_PROG_ERROR = 11
} lzma_ret;
typedef enum { LZMA_RUN = 0, LZMA_SYNC_FLUSH = 1, LZMA_FINISH = 3 } lzma_action;
typedef enum { LZMA_CHECK_NONE = 0 } lzma_check;

typedef struct {
    void *(*alloc)(void *opaque, size_t count, size_t size);
    void (*free)(void *opaque, void *memory);
    void *opaque;
} lzma_allocator;

typedef struct {
    const uint8_t *next_in;
    size_t avail_in;
    uint64_t total_in;
    uint8_t *next_out;
    size_t avail_out;
    uint64_t total_out;
    const lzma_allocator *allocator;
    void *internal;
    /* and more */
} lzma_stream;

typedef struct {
    uint64_t id;
    void *options;
} lzma_filter;

typedef struct {
    uint32_t dict_size;
    const uint8_t *preset_dict;
    uint32_t preset_dict_size;
    uint32_t lc, lp, pb, mode, nice_len, mf, depth;
    uint32_t ext_flags, ext_size_low,
        ext_size_high; /* only LZMA_FILTER_LZMA1EXT has these, from 5.4 */
    uint32_t unused_numbers[9];
    void *unused_pointers[2];
} lzma_options_lzma;

typedef struct {
    uint32_t flags, threads;
    uint64_t block_size;
    uint32_t timeout, preset;
    const lzma_filter *filters;
    /* and more */
} lzma_mt;

typedef struct {
    uint32_t version, header_size;
    lzma_check check;
    uint64_t unused[2];
    lzma_filter *filters;
    /* and more */
} lzma_block;

uint32_t lzma_version_number(void);
unsigned char lzma_lzma_preset(lzma_options_lzma *options, uint32_t preset);

#endif
