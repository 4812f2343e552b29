#include "base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "base/hash.h"
#include "base/syscall.h"

struct ct_host_state ct_host_state_save(void)
{
    struct ct_host_state host_state = { .saved_errno = errno };
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host_state.cancel_state);
    return host_state;
}

void ct_host_state_restore(struct ct_host_state host_state)
{
    pthread_setcancelstate(host_state.cancel_state, NULL);
    errno = host_state.saved_errno;
}

static uint64_t change_mask(int how, uint64_t signals)
{
    uint64_t before = 0;
    CT_SYSCALL(SYS_rt_sigprocmask, how, (long)&signals, (long)&before, sizeof signals);
    return before;
}

uint64_t ct_signals_block(void)
{
    return change_mask(SIG_BLOCK, UINT64_MAX);
}

void ct_signals_restore(uint64_t mask)
{
    change_mask(SIG_SETMASK, mask);
}

bool ct_readable(uintptr_t address)
{
    /* The kernel reads the mask before it rejects `how`. mincore would accept a guard page. */
    const int invalid_how = -1;
    return address >= CT_PAGE &&
           CT_SYSCALL(SYS_rt_sigprocmask, invalid_how, (long)(address & ~(uintptr_t)7), 0,
                      sizeof(uint64_t)) == -EINVAL;
}

void *ct_map_private(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

int ct_stat(int fd, const char *path, int flags, struct stat *status)
{
    *status = (struct stat){ 0 };
    return (int)CT_SYSCALL(SYS_newfstatat, fd, (long)path, (long)status,
                           fd == AT_FDCWD ? flags : flags | AT_EMPTY_PATH);
}

static uint64_t signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

int ct_write_all(int fd, const char *bytes, size_t size)
{
    uint64_t mask = change_mask(SIG_BLOCK, signal_bit(SIGPIPE) | signal_bit(SIGXFSZ));
    uint64_t pending_before = 0;
    CT_SYSCALL(SYS_rt_sigpending, (long)&pending_before, sizeof pending_before);

    int error = 0;
    while (size > 0 && !error) {
        ssize_t written = write(fd, bytes, size);
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            error = written ? -errno : -EIO;
        }
    }

    uint64_t raised = error == -EPIPE   ? signal_bit(SIGPIPE)
                      : error == -EFBIG ? signal_bit(SIGXFSZ)
                                        : 0;
    if (raised & ~pending_before)
        CT_SYSCALL(SYS_rt_sigtimedwait, (long)&raised, 0, (long)&(struct timespec){ 0 },
                   sizeof raised);
    ct_signals_restore(mask);
    return error;
}

const char *ct_error_text(int error)
{
    const char *text = strerrordesc_np(-error);
    return text ? text : "Unknown error";
}

uint64_t ct_arbitrary_number(void)
{
    static ct_word calls;
    return ct_mix2(ct_mix2(ct_unix_ns(), (uint64_t)getpid()), ct_now_ns() + CT_ADD(calls, 1));
}

/* Where the kernel put argc; argv and the environment follow it. */
extern void *ct_stack_end __asm__("__libc_stack_end");

static const char *search_initial_environment(const char *name)
{
    const long *argc = ct_stack_end;
    size_t length = strlen(name);
    for (char *const *entry = (char *const *)(argc + 1) + *argc + 1; *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

const char *ct_getenv(const char *name)
{
    bool before_libc = !environ && !*program_invocation_name && !getauxval(AT_SECURE);
    const char *value = before_libc ? search_initial_environment(name) : secure_getenv(name);
    return value && *value ? value : NULL;
}
