/*
 * The program and the libraries in another process. They are read from its memory, since the files
 * may be in a container, or have been replaced by an upgrade.
 */
#ifndef CT_CLI_LAUNCH_ATTACH_OBJECTS_H
#define CT_CLI_LAUNCH_ATTACH_OBJECTS_H

#include <elf.h>

#include "cli/launch/attach/host.h"

enum { CT_SEGMENT_LIMIT = 24 };

/* All zeros if there is no such object. */
struct ct_host_object {
    struct ct_range range;
    uintptr_t bias;
    size_t segment_count;
    Elf64_Phdr segments[CT_SEGMENT_LIMIT];
};

struct ct_host_object ct_host_object_at(const struct ct_host *host, uintptr_t address);
/* The address of what it defines and exports, or 0. For thread-local data, its offset plus 1. */
uintptr_t ct_host_symbol(const struct ct_host *host, const struct ct_host_object *object,
                         const char *name);

/* Those that decide where a thread may be borrowed, and that hold what it then calls. */
struct ct_runtime {
    struct ct_host_object program, loader, libc, vdso;
    struct ct_host_object libpthread; /* before glibc 2.34 */
    struct ct_host_object allocator;  /* whose malloc is used, unless it is libc's */
};

/* Fails for a program that cannot load the library. Waits a little for one that is starting. */
bool ct_find_runtime(struct ct_host *host, struct ct_runtime *runtime);

struct ct_library_copy {
    struct ct_range range; /* of the file that it is in; empty if the process has none */
    uintptr_t process;     /* its struct ct_process_head, or 0 for a release before attach */
};

/* In the file whose header is mapped at `start`. */
struct ct_library_copy ct_library_copy_at(const struct ct_host *host, uintptr_t start);
/* The copy of comptrace that counts the process's calls, or is waiting to. */
struct ct_library_copy ct_find_library_copy(const struct ct_host *host);

#endif
