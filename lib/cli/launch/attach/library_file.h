/* Gets libcomptrace-patch.so to where another process can open it, whatever its user and root. */
#ifndef CT_CLI_LAUNCH_ATTACH_LIBRARY_FILE_H
#define CT_CLI_LAUNCH_ATTACH_LIBRARY_FILE_H

#include <limits.h>

#include "cli/launch/attach/host.h"
#include "loader/patching/elf_file.h"

#define CT_ATTACHED_LIBRARY "libcomptrace-patch.so"

struct ct_library_file {
    char *path;
    struct ct_elf_file contents;
};

/* Prints an error on failure. */
bool ct_library_file_open(struct ct_library_file *library);
void ct_library_file_close(struct ct_library_file *library);

/* In the order in which they are tried. */
enum ct_delivery_way {
    CT_AS_INSTALLED,   /* the host has the same build at the same path */
    CT_IN_MEMORY_FILE, /* which it opens through its own /proc */
    CT_AS_COPY,        /* in its root, for as long as dlopen takes */
    CT_DELIVERY_WAYS
};

bool ct_can_deliver(const struct ct_host *host, const struct ct_library_file *library,
                    enum ct_delivery_way way);

struct ct_delivery {
    char path[PATH_MAX]; /* for the host's dlopen */
    int folder;          /* of a copy, or -1 */
    char name[64];
};

/* `memory_file` is the host's descriptor of an empty one, for that way. End it in any case. */
bool ct_deliver(const struct ct_host *host, const struct ct_library_file *library,
                enum ct_delivery_way way, int memory_file, struct ct_delivery *delivery);
void ct_delivery_end(struct ct_delivery *delivery);

/*
 * Opens an empty memory file of the host's, and fixes its size for good. Returns the descriptor,
 * or -1 if the host's is anything else.
 */
int ct_open_memory_file(const struct ct_host *host, int hosts_fd, size_t size);

#endif
