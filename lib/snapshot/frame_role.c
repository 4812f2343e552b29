#include "snapshot/frame_role.h"

#include <string.h>

#include "base/compiler.h"
#include "base/text.h"
#include "catalog/codecs.h"
#include "snapshot/function_name.h"

const char *const ct_role_names[CT_ROLES] = { NULL, "codec", "library", "runtime", "system" };

/* What a pattern is compared with. */
enum subject {
    MODULE,    /* the base name of a native frame's file */
    FUNCTION,  /* a native function's name, without return type and parameters */
    NAMESPACE, /* the start of that name, in C++ or Rust */
    SOURCE,    /* the path of the source file */
    PACKAGE,   /* the installed Python package that holds the file or the module */
    CLASS,     /* a Java method's full name */
    SUBJECTS
};

struct rule {
    enum subject subject;
    enum ct_frame_role role;
    const char *const *patterns; /* each may start or end with a * */
};

#define RULE(subject, role, ...)                                                                   \
    {                                                                                              \
        subject, CT_ROLE_##role, (const char *const[])                                             \
        {                                                                                          \
            __VA_ARGS__, NULL                                                                      \
        }                                                                                          \
    }

/* The first rule that matches decides. A codec's own library is known from the catalog. */
static const struct rule rules[] = {
    /* Python. Its standard library is known by its place: see below. */
    RULE(PACKAGE, CODEC, "zstandard", "zstd", "pyzstd", "backports", "lz4", "brotli", "_brotli",
         "brotlicffi", "snappy", "cramjam", "isal", "zlib_ng", "deflate", "lzo", "blosc", "blosc2",
         "numcodecs", "xopen"),
    RULE(PACKAGE, LIBRARY, "cffi", "_cffi_backend"),
    RULE(SOURCE, LIBRARY, "<frozen *"),
    RULE(MODULE, RUNTIME, "python", "python2*", "python3*", "libpython*", "platform-python*"),
    RULE(FUNCTION, RUNTIME, "_Py*", "Py_*", "PyEval_*", "PyObject_*", "PyRun_*", "PyVectorcall_*",
         "PyImport_*", "PyIter_*", "pymain_*", "pythread_*"),

    /* Java. The class of a lambda is made at run time, and has an address in its name. */
    RULE(CLASS, RUNTIME, "*$$Lambda*"),
    RULE(CLASS, CODEC, "com.github.luben.zstd.*", "org.xerial.snappy.*", "net.jpountz.*",
         "com.aayushatharva.brotli4j.*", "com.nixxcode.jvmbrotli.*",
         "org.apache.commons.compress.compressors.*"),
    RULE(CLASS, LIBRARY, "java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*", "kotlin.*", "scala.*",
         "clojure.lang.*"),
    RULE(MODULE, CODEC, "*snappyjava*", "liblz4-java*"),
    RULE(MODULE, RUNTIME, "java", "libjvm.so", "libjli.so", "libjava.so", "libzip.so",
         "libjimage.so", "libinstrument.so"),

    /* node, and the names that V8 gives to generated code. */
    RULE(SOURCE, LIBRARY, "node:*"),
    RULE(FUNCTION, RUNTIME, "Builtin:*", "BytecodeHandler:*", "Stub:*", "Builtins_*"),
    RULE(MODULE, RUNTIME, "node", "nodejs", "libnode.so*", "libuv.so*"),

    /* The parts of a codec that call its own public functions, where it is built into a program. */
    RULE(FUNCTION, CODEC, "ZSTD_*", "ZSTDMT_*", "POOL_thread", "LZ4_*", "LZ4F_*", "BZ2_*",
         "mz_zip_*", "gz_comp", "gz_decomp", "gz_fetch", "gz_look", "gz_read", "gz_write",
         "gz_zero", "gzread", "gzfread", "gzgets", "gzgetc", "gzwrite", "gzfwrite", "gzputs",
         "gzputc", "gzprintf", "gzvprintf", "gzflush", "gzclose*"),
    RULE(NAMESPACE, CODEC, "snappy", "duckdb_zstd", "duckdb_snappy", "duckdb_miniz"),

    /* Go. */
    RULE(FUNCTION, LIBRARY, "archive/*", "bufio.*", "bytes.*", "compress/*", "debug/*",
         "encoding/*", "fmt.*", "html/*", "image/*", "io.*", "io/*", "log.*", "net.*", "net/*",
         "os.*", "runtime/*", "strings.*", "sync.*", "text/*"),
    RULE(FUNCTION, SYSTEM, "runtime.*"),

    /* C, C++ and Rust. */
    RULE(SOURCE, CODEC, "*/boost/iostreams/*"),
    RULE(MODULE, CODEC, "libboost_iostreams*"),
    RULE(FUNCTION, CODEC, "boost::iostreams::*"),
    RULE(NAMESPACE, CODEC, "flate2", "zstd_safe", "xz2", "libdeflater"),
    RULE(SOURCE, LIBRARY, "*/include/c++/*", "/rustc/*"),
    RULE(NAMESPACE, LIBRARY, "std", "__gnu_cxx"),
    RULE(FUNCTION, LIBRARY, "core::ops::function::*", "core::ptr::drop_in_place*"),
    RULE(MODULE, LIBRARY, "libstdc++.so*", "libc++.so*", "libffi*"),
    RULE(MODULE, SYSTEM, "libc.so*", "libc-2.*", "libpthread*", "ld-linux*", "libgcc_s.so*",
         "libgomp*", "libasan.so*", "libtsan.so*", "libcomptrace*"),
    RULE(FUNCTION, SYSTEM, "_start", "__libc_start_*", "start_thread", "clone3", "__clone*",
         "execute_native_thread_routine"),
};

static struct ct_substring whole(const char *string)
{
    return (struct ct_substring){ string, string ? strlen(string) : 0 };
}

static bool matches(struct ct_substring text, const char *pattern)
{
    bool has_open_start = *pattern == '*';
    if (!has_open_start && *pattern != *text.start)
        return false;
    pattern += has_open_start;
    size_t size = strlen(pattern);
    bool has_open_end = pattern[size - 1] == '*';
    size -= has_open_end;
    if (size > text.size || (!has_open_start && !has_open_end && size != text.size))
        return false;
    if (has_open_start && has_open_end)
        return memmem(text.start, text.size, pattern, size);
    return memcmp(text.start + (has_open_start ? text.size - size : 0), pattern, size) == 0;
}

static struct ct_substring python_package_of(const char *path)
{
    const char *site = strstr(path, "/site-packages/");
    const char *folder = site ? site : strstr(path, "/dist-packages/");
    const char *package = folder ? strchr(folder + 1, '/') + 1 : NULL;
    return (struct ct_substring){ package, package ? strcspn(package, "/.") : 0 };
}

/* As in /usr/lib/python3.11/gzip.py, lib64/python3.13t/lib-dynload/ and lib/python312.zip/. */
static bool is_in_pythons_folder(const char *path)
{
    for (const char *name = path; (name = strstr(name, "/python3")); name++) {
        const char *version = name + strlen("/python3"), *parent = name;
        while (parent > path && parent[-1] != '/')
            parent--;
        if ((ct_starts_with(parent, "lib/") || ct_starts_with(parent, "lib64/")) &&
            version[strspn(version, "0123456789.tzip")] == '/')
            return true;
    }
    return false;
}

static enum ct_frame_role role_by_rules(const struct ct_substring subjects[SUBJECTS])
{
    for (const struct rule *rule = rules; rule < rules + CT_COUNT(rules); rule++) {
        struct ct_substring text = subjects[rule->subject];
        for (const char *const *pattern = rule->patterns; text.size && *pattern; pattern++)
            if (matches(text, *pattern))
                return rule->role;
    }
    return CT_ROLE_USER;
}

enum ct_frame_role ct_frame_role(const struct comptrace_frame *frame)
{
    if (!frame->module && !frame->function && !frame->file)
        return CT_ROLE_RUNTIME;
    const char *path = frame->module ? frame->module->path : frame->file ? frame->file : "";
    struct ct_substring subjects[SUBJECTS] = {
        [SOURCE] = whole(frame->file), [PACKAGE] = python_package_of(path)
    };
    if (frame->module) {
        subjects[MODULE] = whole(ct_base_name(path));
        if (ct_codec_in_library(subjects[MODULE].start))
            return CT_ROLE_CODEC;
    }
    if (frame->function && !frame->language) {
        subjects[FUNCTION] = ct_bare_name(frame->function);
        subjects[NAMESPACE] = ct_namespace_of(subjects[FUNCTION].start);
    } else if (frame->language && strcmp(frame->language, "java") == 0) {
        subjects[CLASS] = whole(frame->function);
    }
    enum ct_frame_role role = role_by_rules(subjects);
    if (role == CT_ROLE_USER && !subjects[PACKAGE].start && is_in_pythons_folder(path))
        return CT_ROLE_LIBRARY;
    return role;
}

bool ct_may_be_interpreter(const struct comptrace_frame *frame)
{
    static const char *const folders[] = { "Modules/", "Objects/", "Python/", "Include/" };
    bool may_be = !frame->file;
    for (size_t i = 0; i < CT_COUNT(folders) && !may_be; i++)
        may_be = strstr(frame->file, folders[i]);
    return frame->module && may_be;
}

bool ct_is_interpreter_loop(const struct comptrace_frame *frame)
{
    return frame->function && ct_starts_with(frame->function, "_PyEval_EvalFrame");
}
