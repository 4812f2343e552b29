/* The settings that a recorded call has no field for. The numbers are part of the format. */
#ifndef CT_PROFILE_CALL_PARAMETERS_H
#define CT_PROFILE_CALL_PARAMETERS_H

#include <stddef.h>
#include <stdint.h>

struct ct_parameter {
    uint64_t key, value;
};

struct ct_parameters {
    const struct ct_parameter *items;
    size_t count;
};

/* Lower keys are the codec's own: a ZSTD_cParameter or a BrotliEncoderParameter. */
enum ct_parameter_key {
    CT_FIRST_OWN_KEY = 1 << 16,
    CT_KEY_DICTIONARY_WAY = CT_FIRST_OWN_KEY, /* an enum ct_dictionary_way */
    CT_KEY_DICTIONARY_LEVEL,                  /* that it was prepared for */
    CT_KEY_DICTIONARY_TYPE,                   /* of its content, as the codec numbers them */
    CT_KEY_LZ4_STREAM,                        /* the address of the stream that links a block */
    CT_KEY_LZ4_HISTORY,                       /* how many earlier bytes the block could refer to */
    CT_KEY_LZ4_IS_ADJACENT,                   /* they ended where it starts */
    CT_KEY_LZ4_IS_NEW, /* the fast stream is unused, which a quick reset does not make it */
    CT_KEY_LZ4_FAVORS_DECODING,
    CT_KEY_IGZIP_LEVEL_BUFFER,
    CT_KEY_XZ_CONTAINER, /* an enum ct_xz_container */
    CT_KEY_XZ_CHECK,
    CT_KEY_XZ_PRESET,
    CT_KEY_XZ_BLOCK_SIZE,
    CT_KEY_XZ_FILTER, /* its ID; there is one for each, in order */
    CT_KEY_XZ_OPTION  /* the next 32-bit option of that filter, in the order of liblzma's struct */
};

enum ct_dictionary_way {
    CT_WAY_PREPARED,
    CT_WAY_RAW, /* an argument of the call that starts the frame */
    CT_WAY_LOADED,
    CT_WAY_PREFIX,
    CT_WAY_LOADED_SLOWLY /* by LZ4_loadDictSlow */
};

enum ct_xz_container { CT_XZ_STREAM, CT_XZ_ALONE, CT_XZ_RAW, CT_XZ_BLOCK };

static inline uint64_t ct_parameter_or(struct ct_parameters parameters, uint64_t key,
                                       uint64_t fallback)
{
    for (size_t i = 0; i < parameters.count; i++)
        if (parameters.items[i].key == key)
            return parameters.items[i].value;
    return fallback;
}

#endif
