/* What `comptrace attach` and the library that it has loaded tell each other. See doc/attach.md. */
#ifndef CT_CONFIG_ATTACH_REQUEST_H
#define CT_CONFIG_ATTACH_REQUEST_H

#include "config/options.h"

/* In the library's path, this says that the command has loaded it. */
#define CT_ATTACH_MARK "/.//./"

/*
 * Every copy of the library has an ELF note of this owner and type. It holds the 32-bit distance
 * from itself to a struct ct_process, which starts as this does in every release.
 */
#define CT_NOTE_OWNER "comptrace"
enum { CT_PROCESS_NOTE = 2 };

struct ct_process_head {
    uintptr_t profile; /* leads to the address of the mapping, and then its size */
    uintptr_t attach;  /* a ct_attach_function, or 0 unless the command has loaded this copy */
    uintptr_t lease;   /* a word that is not 0 while a command is attached, or 0 */
};

enum { CT_LARGEST_PATCH = 8 };

/* What replaces the first bytes of a function, or the address in an import's slot. */
struct ct_patch {
    uintptr_t address;
    size_t size;
    uint8_t bytes[CT_LARGEST_PATCH], original[CT_LARGEST_PATCH];
};

/* Why the library has paused. */
enum ct_attach_step { CT_FILES_ARE_MADE = 1, CT_PATCHES_ARE_LISTED };

struct ct_attach_request {
    char version[24]; /* this and the next stay first in every release */
    uint64_t size;
    int pause_signal;         /* stops the thread for the command, and is ignored if that is dead */
    uintptr_t earlier_forks;  /* the agent's 32-bit count of forks that are under way, or 0 */
    uint64_t started_unix_ns; /* the process, up to a tick too early */
    uint64_t options[CT_OPTION_COUNT];
    uint64_t live_inode; /* of the file at `live`, unless that is empty */
    /* The library sets these before it pauses. */
    enum ct_attach_step step;
    int lease_fd,
        profile_fd;    /* empty memory files for the command to fill; no second with `live` */
    uintptr_t patches; /* for the command to write, in this order */
    size_t patch_count;
    char live[PATH_MAX], debug_folders[PATH_MAX];
};

/*
 * Returns 0 once the library is on. Otherwise -errno: EPROTO for another release, EBUSY if another
 * command is attached, and ECANCELED if this one has not done its part.
 */
typedef int ct_attach_function(struct ct_attach_request *request);

#endif
