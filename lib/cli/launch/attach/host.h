/* A running process, as /proc shows it. Nothing here stops it, and nothing in it is trusted. */
#ifndef CT_CLI_LAUNCH_ATTACH_HOST_H
#define CT_CLI_LAUNCH_ATTACH_HOST_H

#include <sys/types.h>

#include "base/arena.h"
#include "base/range.h"

struct ct_mapping {
    struct ct_range range;
    uint64_t offset, device, inode;
    bool is_executable, is_shared;
    const char *path; /* may be empty */
};

enum { CT_AUXV_WORDS = 128, CT_FAILURE_SIZE = 640 };

struct ct_host {
    pid_t pid;
    pid_t task; /* a thread that lives: the main one may have ended */
    char name[16];
    int memory; /* its /proc/PID/mem, which reads nothing after an exit or an exec */
    uint64_t auxv[CT_AUXV_WORDS];
    struct ct_arena maps_arena;
    struct ct_list mappings;       /* struct ct_mapping, by address */
    char failure[CT_FAILURE_SIZE]; /* the first cause, and the way out */
};

/* Whatever fails on a host returns false after this. */
__attribute__((format(printf, 2, 3))) bool ct_host_fail(struct ct_host *host, const char *format,
                                                        ...);

#define CT_HOST_IS_GONE "it has ended, or started another program"

/* Close it in any case. */
bool ct_host_open(struct ct_host *host, pid_t pid);
void ct_host_close(struct ct_host *host);
/* Whether it still runs the program that it ran when it was opened. */
bool ct_host_is_same(const struct ct_host *host);
uint64_t ct_host_auxv(const struct ct_host *host, uint64_t type);

bool ct_host_read(const struct ct_host *host, uintptr_t address, void *bytes, size_t size);
/* Even to code. */
bool ct_host_write(const struct ct_host *host, uintptr_t address, const void *bytes, size_t size);
/* 0 if it cannot be read. */
uintptr_t ct_host_word(const struct ct_host *host, uintptr_t address);
/* As much of it as fits. */
void ct_host_string(const struct ct_host *host, uintptr_t address, char *string, size_t size);

/* Frees the earlier mappings. */
void ct_host_read_maps(struct ct_host *host);
const struct ct_mapping *ct_host_mapping_at(const struct ct_host *host, uintptr_t address);

#endif
