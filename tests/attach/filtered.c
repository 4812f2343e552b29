/*
 * Runs under a seccomp filter, and compresses as often as each line of stdin says. The filter takes
 * an action on some system calls: filtered ACTION only|but NAME... With "later" first, it is
 * installed only after the first line, and with "plugin", libseccomp is loaded only then.
 */
#include <dlfcn.h>
#include <errno.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define LIBSECCOMP "libseccomp.so.2"
#define SECCOMP(name) ((__typeof__(seccomp_##name) *)dlsym(library, "seccomp_" #name))

static void install_filter(char **words)
{
    void *library = dlopen(LIBSECCOMP, RTLD_NOW);
    uint32_t action = strcmp(words[0], "kill") == 0 ? SCMP_ACT_KILL_PROCESS : SCMP_ACT_ERRNO(EPERM);
    bool is_for_named = strcmp(words[1], "only") == 0;
    scmp_filter_ctx filter = SECCOMP(init)(is_for_named ? SCMP_ACT_ALLOW : action);
    for (words += 2; *words; words++)
        SECCOMP(rule_add)
    (filter, is_for_named ? action : SCMP_ACT_ALLOW, SECCOMP(syscall_resolve_name)(*words), 0);
    if (SECCOMP(load)(filter) != 0)
        exit(2);
}

int main(int argc, char **argv)
{
    static char input[300000], output[sizeof input], line[64];
    ZSTD_CCtx *context = ZSTD_createCCtx();
    bool is_plugin = argc > 1 && strcmp(argv[1], "plugin") == 0;
    bool is_later = is_plugin || (argc > 1 && strcmp(argv[1], "later") == 0);
    if (!is_plugin)
        dlopen(LIBSECCOMP, RTLD_NOW);
    ZSTD_compressCCtx(context, output, sizeof output, input, sizeof input, 1);
    if (!is_later)
        install_filter(argv + 1);
    puts("ready");
    for (fflush(stdout); fgets(line, sizeof line, stdin); fflush(stdout)) {
        for (long count = strtol(line, NULL, 10); count > 0; count--)
            ZSTD_compressCCtx(context, output, sizeof output, input, sizeof input, 1);
        if (is_later)
            install_filter(argv + 2);
        is_later = false;
        puts("0");
    }
    puts("unharmed");
    return 0;
}
