/*
 * every_entry ORIGINALS STUBS LIBRARY...
 *
 * Plans the entry of every exported function, and writes two images with a slot for each: the
 * function's first bytes, and the moved instructions in its stub. Each function gets a line: its
 * refusal, and where the moved instructions begin and end in the first slot.
 */
#include <stdio.h>
#include <stdlib.h>

#include "loader/patching/stub.h"

enum { SLOT = 64, STUBS_AT = 1 << 26 };

#if defined(__x86_64__)
static const char filler[] = "\x66\x66\x66\x66\x66\x66\x66\x90";
#else
static const char filler[] = "\x1f\x20\x03\xd5\x1f\x20\x03\xd5";
#endif

static void write_slot(FILE *file, const uint8_t *bytes, size_t size)
{
    if (size > SLOT)
        abort();
    for (size_t i = 0; i < SLOT; i++)
        fputc(i < size ? bytes[i] : filler[i % 8], file);
}

static void write_function(const struct ct_image *image, const Elf64_Sym *symbol, FILE *originals,
                           FILE *stubs)
{
    struct ct_entry_plan plan;
    /* The library refuses a function of unknown size, but its entry can be tried too. */
    struct ct_function_code function = { .address = symbol->st_value,
                                         .size = symbol->st_size ? symbol->st_size : SLOT / 4 };
    enum ct_refusal refusal = ct_plan_entry(image, function, &plan);
    if (refusal) {
        printf("%d 0 0\n", refusal);
        return;
    }
    uintptr_t slot = (uintptr_t)ftell(originals);
    const struct ct_instruction *last = &plan.moved[plan.count - 1];
    size_t size = last->address + last->size - function.address;
    write_slot(originals, ct_image_span(image, function.address, PF_X).bytes, size);
    printf("0 %zu %zu\n", slot + plan.address - function.address, slot + size);

    /* Its `real` comes to the start of the second slot, and its jump tells where that code ends. */
    uint8_t bytes[CT_LARGEST_STUB + SLOT], jump[CT_LARGEST_PATCH];
    struct ct_assembly stub = { .bytes = bytes,
                                .address = STUBS_AT + slot - sizeof(struct ct_stub_data) },
                       patch = { .bytes = jump };
    ct_assemble_stub(&stub, &patch,
                     (struct ct_stub_request){ .plan = &plan,
                                               .bias = slot - function.address,
                                               .data.flag_pointer = 1,
                                               .keeps_registers = true });
    size_t pad = patch.size - CT_JUMP_SIZE, start = sizeof(struct ct_stub_data);
    uint64_t end =
        ct_decode((struct ct_span){ jump + pad, CT_JUMP_SIZE, patch.address + pad }).target;
    if (stub.refusal || patch.refusal || stub.size > CT_LARGEST_STUB - 16)
        abort();
    write_slot(stubs, bytes + start, end - stub.address - start);
}

int main(int argc, char **argv)
{
    FILE *originals = fopen(argv[1], "w"), *stubs = fopen(argv[2], "w");
    for (int i = 3; i < argc; i++) {
        struct ct_elf_file file;
        if (!ct_elf_open(&file, argv[i]))
            abort();
        struct ct_image image = { .file = &file };
        image.segment_count = ct_elf_segments(&file, &image.segments);
        struct ct_symbol_table table = ct_elf_symbols(&file, SHT_DYNSYM);
        for (const Elf64_Sym *symbol = table.symbols; symbol < table.symbols + table.count;
             symbol++)
            if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF)
                write_function(&image, symbol, originals, stubs);
        ct_elf_close(&file);
    }
    return fclose(originals) || fclose(stubs);
}
