/*
 * Wrappers for snappy-java's native methods. Its own builds are stripped and hide snappy's
 * functions, so only these can be patched there. Java's arrays and buffers are not looked at.
 */
#include "codec/wrap.h"

/* Both return 0 when they throw. Only an empty block, which takes one byte, is otherwise so. */
static void finish(struct ct_call *call, int64_t size, int64_t result)
{
    bool is_empty_block = call->measurement.direction == COMPTRACE_DECOMPRESS && size == 1;
    ct_finish_frame(call,
                    (struct ct_outcome){ { NULL, (uint64_t)CT_MAX(size, 0) },
                                         { NULL, (uint64_t)result },
                                         result <= 0 && !is_empty_block },
                    CT_UNKNOWN_SETTINGS);
}

#define METHOD(name, direction, type, parameters, arguments)                                       \
    CT_OPTIONAL(name);                                                                             \
    CT_WRAPPER(NULL, type, 0, name, (void *jni, void *self, CT_LIST parameters),                   \
               (jni, self, CT_LIST arguments),                                                     \
               ct_enter(entry, (struct ct_call_facts){ CT_SNAPPY, direction }))                    \
    {                                                                                              \
        type result = real(jni, self, CT_LIST arguments);                                          \
        finish(call, size, result);                                                                \
        return result;                                                                             \
    }

#define ON_OBJECTS(name, direction)                                                                \
    METHOD(name, direction, int32_t,                                                               \
           (void *src, int32_t src_offset, int32_t size, void *dst, int32_t dst_offset),           \
           (src, src_offset, size, dst, dst_offset))

#define OVERLOADS(name, direction)                                                                 \
    METHOD(name##__JJJ, direction, int64_t, (int64_t src, int64_t size, int64_t dst),              \
           (src, size, dst))                                                                       \
    ON_OBJECTS(name##__Ljava_lang_Object_2IILjava_lang_Object_2I, direction)                       \
    ON_OBJECTS(name##__Ljava_nio_ByteBuffer_2IILjava_nio_ByteBuffer_2I, direction)

OVERLOADS(Java_org_xerial_snappy_SnappyNative_rawCompress, COMPTRACE_COMPRESS)
OVERLOADS(Java_org_xerial_snappy_SnappyNative_rawUncompress, COMPTRACE_DECOMPRESS)
