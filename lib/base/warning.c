#include "base/warning.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"

static struct {
    bool known;
    dev_t device;
    ino_t inode;
} original;

void ct_stderr_remember(void)
{
    struct stat status;
    original.known = ct_stat(STDERR_FILENO, "", 0, &status) == 0;
    if (original.known) {
        original.device = status.st_dev;
        original.inode = status.st_ino;
    }
}

int ct_stderr_write(void *unused, const char *bytes, size_t size)
{
    (void)unused;
    struct stat status;
    if (!original.known || ct_stat(STDERR_FILENO, "", 0, &status) != 0 ||
        status.st_dev != original.device || status.st_ino != original.inode)
        return -EBADF;
    return ct_write_all(STDERR_FILENO, bytes, size);
}

void ct_warn_parts(const char *const *parts)
{
    struct ct_host_state host_state = ct_host_state_save();
    char line[768];
    struct ct_text text = ct_text_over(line, sizeof line);
    ct_text_add(&text, "comptrace: ");
    for (; *parts; parts++) {
        /* One long part must not push out the explanation after it. */
        char part[256];
        struct ct_text shown = ct_text_over(part, sizeof part);
        ct_text_add_printable(&shown, *parts);
        ct_text_add(&text, part);
        if (shown.overflowed)
            ct_text_add(&text, "...");
    }
    line[text.length] = '\n';
    ct_stderr_write(NULL, line, text.length + 1);
    ct_host_state_restore(host_state);
}
