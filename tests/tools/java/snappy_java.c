/* Stands in for the native half of snappy-java, so that it can be linked with snappy in each way.
 */
#include <jni.h>
#include <snappy-c.h>

#define UNUSED __attribute__((unused))
#define DECLARED(head)                                                                             \
    head;                                                                                          \
    head
#define METHOD(type, name, ...)                                                                    \
    DECLARED(JNIEXPORT type Java_org_xerial_snappy_SnappyNative_##name(                            \
        JNIEnv *jni, UNUSED jobject self, ##__VA_ARGS__))

static jint convert(JNIEnv *jni, __typeof__(&snappy_compress) function, const char *src,
                    size_t size, char *dst)
{
    size_t room = 2000;
    if (function(src, size, dst, &room) == SNAPPY_OK)
        return (jint)room;
    (*jni)->ThrowNew(jni, (*jni)->FindClass(jni, "java/io/IOException"), "not snappy's");
    return 0;
}

#define OVERLOADS(name, function)                                                                  \
    METHOD(jlong, name##__JJJ, jlong src, jlong size, jlong dst)                                   \
    {                                                                                              \
        return convert(jni, function, (char *)src, (size_t)size, (char *)dst);                     \
    }                                                                                              \
    METHOD(jint, name##__Ljava_nio_ByteBuffer_2IILjava_nio_ByteBuffer_2I, jobject src,             \
           UNUSED jint from, jint size, jobject dst)                                               \
    {                                                                                              \
        return convert(jni, function, (*jni)->GetDirectBufferAddress(jni, src), (size_t)size,      \
                       (*jni)->GetDirectBufferAddress(jni, dst));                                  \
    }                                                                                              \
    METHOD(jint, name##__Ljava_lang_Object_2IILjava_lang_Object_2I, jobject src, UNUSED jint from, \
           jint size, jobject dst)                                                                 \
    {                                                                                              \
        jbyte input[2000], output[2000];                                                           \
        (*jni)->GetByteArrayRegion(jni, src, 0, size, input);                                      \
        jint result = convert(jni, function, (char *)input, (size_t)size, (char *)output);         \
        if (result)                                                                                \
            (*jni)->SetByteArrayRegion(jni, dst, 0, result, output);                               \
        return result;                                                                             \
    }

OVERLOADS(rawCompress, snappy_compress)
OVERLOADS(rawUncompress, snappy_uncompress)

METHOD(jstring, nativeLibraryVersion)
{
    return (*jni)->NewStringUTF(jni, "stand-in");
}
