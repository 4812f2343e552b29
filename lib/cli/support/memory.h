/* Allocation that cannot fail: the command exits when it runs out of memory. */
#ifndef CT_CLI_SUPPORT_MEMORY_H
#define CT_CLI_SUPPORT_MEMORY_H

#include <stddef.h>

#include "base/arena.h"

_Noreturn void ct_out_of_memory(void);

/* Returns its argument, unless that is NULL. */
void *ct_check_alloc(void *allocation);

/* The functions of base/arena.h, checked. */
void *ct_alloc(struct ct_arena *arena, size_t size);
void ct_append(struct ct_arena *arena, struct ct_list *list, const void *item);
struct ct_entry *ct_intern(struct ct_arena *arena, struct ct_table *table, const void *key,
                           size_t key_size);

const char *ct_copy_string(struct ct_arena *arena, const char *string);

#endif
