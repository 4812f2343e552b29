/* System calls, made so that a host does not notice them. */
#ifndef CT_BASE_OS_H
#define CT_BASE_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The unit in which memory is tested. Larger pages are multiples of it. */
#define CT_PAGE ((uintptr_t)4096)

/* Between these two, errno is ours and the thread cannot be cancelled. */
struct ct_host_state {
    int saved_errno, cancel_state;
};
struct ct_host_state ct_host_state_save(void);
void ct_host_state_restore(struct ct_host_state host_state);

/* Blocks every signal, glibc's own too, and returns the mask to restore. */
uint64_t ct_signals_block(void);
void ct_signals_restore(uint64_t mask);

/* Whether the page at `address` can be read. Needs no descriptor or handler; keeps errno. */
bool ct_readable(uintptr_t address);

/* Zeroed memory that is resident only where touched, or NULL. */
void *ct_map_private(size_t size);

/*
 * fstatat, straight from the kernel; `path` may be empty. We write after the last destructor, when
 * a preload that wraps libc's stat, such as libfaketime, has freed what it needs. Returns 0 or
 * -errno.
 */
struct stat;
int ct_stat(int fd, const char *path, int flags, struct stat *status);

/* Writes everything or returns -errno. Raises neither SIGPIPE nor SIGXFSZ. */
int ct_write_all(int fd, const char *bytes, size_t size);

/* A description of a negative errno value, in no locale. */
const char *ct_error_text(int error);

/* Differs between processes and calls. Not for secrets. */
uint64_t ct_arbitrary_number(void);

/* secure_getenv that also works before libc has set `environ`. Empty counts as unset. */
const char *ct_getenv(const char *name);

#endif
