/* What we use of ISA-L's igzip_lib.h. */
#ifndef CT_CATALOG_ABI_IGZIP_H
#define CT_CATALOG_ABI_IGZIP_H

#include <stdint.h>

enum {
    NO_FLUSH = 0,
    SYNC_FLUSH = 1,
    FULL_FLUSH = 2,
    IGZIP_DEFLATE = 0,
    IGZIP_GZIP = 1,
    IGZIP_ZLIB = 3,
    COMP_OK = 0,
    ISAL_DECOMP_OK = 0,
    ISAL_INVALID_STATE = -3,
    ZSTATE_NEW_HDR = 0,
    ZSTATE_END = 11,
    ISAL_BLOCK_NEW_HDR = 0,
    ISAL_BLOCK_FINISH = 5,
    ISAL_DEF_MAX_HIST_BITS = 15,
    ISAL_DEF_MAX_LEVEL = 3,
    ISAL_DEF_LVL1_DEFAULT = 276 << 10,
    ISAL_DEF_LVL2_DEFAULT = 324 << 10,
    ISAL_DEF_LVL3_DEFAULT = 340 << 10
};

struct isal_gzip_header;
struct isal_zlib_header;

struct isal_dict {
    uint32_t params, level, hist_size, hash_size;
    uint8_t history[1 << ISAL_DEF_MAX_HIST_BITS];
    /* and more */
};

struct isal_zstate {
    uint32_t unused_positions[5];
    uint32_t state;
    uint64_t unused_bits;
    /* and more */
};

struct isal_zstream {
    uint8_t *next_in;
    uint32_t avail_in, total_in;
    uint8_t *next_out;
    uint32_t avail_out, total_out;
    void *hufftables;
    uint32_t level, level_buf_size;
    uint8_t *level_buf;
    uint16_t end_of_stream, flush, gzip_flag, hist_bits;
    struct isal_zstate internal_state;
    /* and more */
};

struct inflate_state {
    uint8_t *next_out;
    uint32_t avail_out, total_out;
    uint8_t *next_in;
    uint64_t read_in;
    uint32_t avail_in;
    int32_t read_in_length;
    uint32_t unused_codes[5280];
    uint32_t block_state, dict_length, bfinal, crc_flag;
    uint32_t unused_positions[7];
    int16_t wrapper_flag;
    /* and more */
};

const char *isal_get_version_str(void);

#endif
