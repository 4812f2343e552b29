#include "cli/support/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/support/exit_status.h"

void ct_out_of_memory(void)
{
    fputs("comptrace: out of memory\n", stderr);
    exit(CT_EXIT_BAD_INPUT);
}

void *ct_check_alloc(void *allocation)
{
    if (!allocation)
        ct_out_of_memory();
    return allocation;
}

void *ct_alloc(struct ct_arena *arena, size_t size)
{
    return ct_check_alloc(ct_arena_take(arena, size));
}

void ct_append(struct ct_arena *arena, struct ct_list *list, const void *item)
{
    if (!ct_list_push(arena, list, (void *)item))
        ct_out_of_memory();
}

struct ct_entry *ct_intern(struct ct_arena *arena, struct ct_table *table, const void *key,
                           size_t key_size)
{
    return ct_check_alloc(ct_table_intern(arena, table, key, key_size));
}

const char *ct_copy_string(struct ct_arena *arena, const char *string)
{
    size_t size = strlen(string) + 1;
    return memcpy(ct_alloc(arena, size), string, size);
}
