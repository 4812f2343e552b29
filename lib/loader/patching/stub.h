/*
 * The code that a patched entry jumps to. It tests the flag, and hands the wrapper the moved
 * instructions as its real function. It never calls, so no stack holds an address inside it, and it
 * needs no unwind tables. There is a file for each architecture.
 */
#ifndef CT_LOADER_PATCHING_STUB_H
#define CT_LOADER_PATCHING_STUB_H

#include <string.h>

#include "config/attach_request.h"
#include "loader/object.h"
#include "loader/patching/entry.h"

enum { CT_LARGEST_STUB = 192 };

/* Code that is being put together, to be written at `address` later. */
struct ct_assembly {
    uint8_t *bytes;
    size_t size;
    uintptr_t address;
    enum ct_refusal refusal;
};

static inline uintptr_t ct_assembly_end(const struct ct_assembly *assembly)
{
    return assembly->address + assembly->size;
}

/* Returns where the bytes will be. */
static inline uintptr_t ct_assemble(struct ct_assembly *assembly, const void *bytes, size_t size)
{
    memcpy(assembly->bytes + assembly->size, bytes, size);
    assembly->size += size;
    return ct_assembly_end(assembly) - size;
}

/* The start of a stub. The code that keeps a caller's registers reads it. */
struct ct_stub_data {
    uintptr_t wrapper, real;
    struct ct_range file; /* only callers in here can know the function's registers */
    uintptr_t register_keeper;
    uintptr_t flag_pointer; /* the address of a pointer to the flag, or 0 if none is tested */
    uintptr_t copy;         /* lies just before `real` */
};

struct ct_stub_request {
    const struct ct_entry_plan *plan;
    uintptr_t bias;
    struct ct_stub_data data; /* `real` and `register_keeper` are filled in */
    bool keeps_registers;
};

/*
 * For the code that keeps a caller's registers: copies the words that may be its arguments on the
 * stack, which are more than any wrapped function has. A coroutine's stack may end sooner.
 */
enum { CT_STACK_ARGUMENTS = 8 };
void ct_copy_stack_arguments(uintptr_t *copy, const uintptr_t *arguments);

/* Adds the stub to `stubs`, and puts into `patch` what is to replace the function's first bytes. */
void ct_assemble_stub(struct ct_assembly *stubs, struct ct_assembly *patch,
                      struct ct_stub_request request);

#endif
