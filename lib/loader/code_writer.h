/* Changing this process's code, and finding room for more beside it. */
#ifndef CT_LOADER_CODE_WRITER_H
#define CT_LOADER_CODE_WRITER_H

#include "loader/object.h"

/*
 * There are two ways, and each stands in for the other. /proc/self/mem leaves the mappings as they
 * are, and works where no page may be both writable and executable. Making the page writable for a
 * moment works after a change of user, and needs only mprotect, which the loader uses too.
 */
struct ct_code_writer {
    bool prefers_mprotect; /* as under a seccomp filter, which may kill for any other call */
    bool may_open_memory;
    bool is_open;
    int memory;
};

void ct_code_writer_close(struct ct_code_writer *writer);
/* The pages are readable and executable, and stay so throughout. */
bool ct_write_code(struct ct_code_writer *writer, uintptr_t address, const void *bytes,
                   size_t size);

/* Executable zeros beside `file`, no further than `reach` from its first `code_size` bytes. Or 0.
 */
uintptr_t ct_map_code_near(struct ct_range file, size_t code_size, size_t size, uintptr_t reach);

/* Tries it on a page of its own. A child inherits whatever forbids it, and a filter may kill for
 * it. */
bool ct_can_change_code(void);

#endif
