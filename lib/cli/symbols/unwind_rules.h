/* How to get from a frame to its caller's, by libdw's call frame information or by Go's table. */
#ifndef CT_CLI_SYMBOLS_UNWIND_RULES_H
#define CT_CLI_SYMBOLS_UNWIND_RULES_H

#include <elfutils/libdw.h>

#include "cli/symbols/go_table.h"

/* The registers that a walk keeps. The CFA becomes the caller's stack pointer. */
enum ct_register { CT_NO_REGISTER, CT_SP, CT_FP, CT_LINK, CT_CFA, CT_REGISTERS };

/* A register plus an offset, or the word that is there. */
struct ct_location {
    uint8_t base;
    bool is_in_memory;
    int32_t offset;
};

struct ct_frame_rule {
    struct ct_location cfa, return_address, frame_pointer;
    bool is_outermost;
    bool is_signal_frame;   /* so its caller was interrupted, and made no call */
    bool has_frame_pointer; /* it points at the caller's, and at the return address */
    bool is_guess;          /* the code has no unwind data */
};

/* `cfi` may be NULL. Code that neither knows is taken to keep a frame pointer. */
struct ct_frame_rule ct_frame_rule_at(Dwarf_CFI *cfi, const struct ct_go_table *go,
                                      uint64_t address);

#endif
