/* The native methods of Natives.java. Each compresses 200 bytes, and returns 1 if all went well. */
#include <errno.h>
#include <jni.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#define UNUSED __attribute__((unused))
#define DECLARED(head)                                                                             \
    head;                                                                                          \
    head
#define NATIVE(name, ...)                                                                          \
    DECLARED(JNIEXPORT jint Java_shop_Natives_##name(UNUSED JNIEnv *env, UNUSED jclass natives,    \
                                                     ##__VA_ARGS__))

static z_stream stream;

static int pack(int size)
{
    static Bytef text[1000], packed[1000];
    if (!stream.state)
        deflateInit2(&stream, 1, Z_DEFLATED, 9, 1, Z_DEFAULT_STRATEGY);
    deflateReset(&stream);
    stream.next_in = text;
    stream.avail_in = (uInt)size;
    stream.next_out = packed;
    stream.avail_out = sizeof packed;
    errno = EDOM;
    return deflate(&stream, Z_FINISH) == Z_STREAM_END && errno == EDOM;
}

NATIVE(plainly, jint size)
{
    if (!pack(size))
        _exit(1);
    return 1;
}

NATIVE(inForkedChild)
{
    int status = 1;
    pid_t child = fork();
    if (!child)
        _exit(!pack(200));
    return waitpid(child, &status, 0) == child && status == 0;
}

static volatile sig_atomic_t handled;

static void on_signal(UNUSED int number)
{
    handled = pack(200);
}

NATIVE(inSignalHandler)
{
    sigaction(SIGURG, &(struct sigaction){ .sa_handler = on_signal }, NULL);
    return raise(SIGURG) == 0 && handled;
}

/* Leaves 6 KiB above the JVM's four guard pages. */
NATIVE(withLittleStack)
{
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    size_t left = (size_t)((char *)&size - (char *)lowest);
    volatile char used[left - 4 * (size_t)getpagesize() - 6144];
    used[0] = 1;
    return pack(200) && used[0];
}

static void *attach_and_call_back(void *argument)
{
    JavaVM *vm = argument;
    JNIEnv *env;
    int packed = pack(200);
    (*vm)->AttachCurrentThread(vm, (void **)&env, NULL);
    packed &= pack(200);
    jclass natives = (*env)->FindClass(env, "shop/Natives");
    (*env)->CallStaticVoidMethod(env, natives,
                                 (*env)->GetStaticMethodID(env, natives, "calledBack", "()V"));
    (*vm)->DetachCurrentThread(vm);
    return packed ? vm : NULL;
}

NATIVE(onAttachedThread)
{
    JavaVM *vm;
    pthread_t thread;
    void *result = NULL;
    (*env)->GetJavaVM(env, &vm);
    pthread_create(&thread, NULL, attach_and_call_back, vm);
    pthread_join(thread, &result);
    return result != NULL;
}

NATIVE(withPendingException)
{
    (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), "thrown");
    pack(200);
    return 0;
}

/* A local reference that was left behind would take 8 bytes. */
NATIVE(manyTimes)
{
    enum { CALLS = 50000 };
    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < CALLS; i++)
        pack(200);
    return mallinfo2().uordblks < before + 2 * (size_t)CALLS;
}

#ifdef WITH_CRITICAL_NATIVE
NATIVE(critically, jbyteArray bytes)
{
    return pack(200);
}

JNIEXPORT jint JavaCritical_shop_Natives_critically(jint size, jbyte *bytes)
{
    return pack(size + 1) ? 2 : 0;
}
#endif
