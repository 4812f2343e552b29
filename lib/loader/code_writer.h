/* Changing this process's code, and finding room for more beside it. */
#ifndef CT_LOADER_CODE_WRITER_H
#define CT_LOADER_CODE_WRITER_H

#include "loader/object.h"

/*
 * It writes through /proc/self/mem, which works where no page may be both writable and executable.
 * Where that is closed, as after a change of user, it makes the page writable for the moment.
 */
struct ct_code_writer {
    int memory; /* a descriptor, or -1 */
};

struct ct_code_writer ct_code_writer_open(void);
void ct_code_writer_close(struct ct_code_writer *writer);
/* The pages are readable and executable, and stay so throughout. */
bool ct_write_code(struct ct_code_writer *writer, uintptr_t address, const void *bytes,
                   size_t size);

/* Executable zeros, no further than `reach` from any address in `code`. Or 0. */
uintptr_t ct_map_code_near(struct ct_range code, size_t size, uintptr_t reach);

/* Tries it on a page of its own. A child inherits whatever forbids it. */
bool ct_can_change_code(void);

#endif
