/* What patching needs to know of this machine's instructions. decoder.c reads them. */
#ifndef CT_LOADER_PATCHING_INSTRUCTION_H
#define CT_LOADER_PATCHING_INSTRUCTION_H

#include "loader/patching/image.h"

#if defined(__x86_64__)
enum { CT_JUMP_SIZE = 5, CT_INSTRUCTION_ALIGNMENT = 1 };
enum { CT_LONGEST_INSTRUCTION = 15 };
#define CT_JUMP_REACH ((UINT64_C(1) << 31) - 4096)
#else
enum { CT_JUMP_SIZE = 4, CT_INSTRUCTION_ALIGNMENT = 4 };
enum { CT_LONGEST_INSTRUCTION = 4 };
#define CT_JUMP_REACH ((UINT64_C(1) << 27) - 4096)
#endif

enum ct_instruction_kind {
    CT_UNMOVABLE, /* not understood, or bound to its address in a way that we do not rewrite */
    CT_ORDINARY,
    CT_FILLER,
    CT_BREAKPOINT,
    CT_LANDING_PAD,  /* must stay first: endbr64 or bti */
    CT_SIGNS_RETURN, /* paciasp, which is a landing pad too */
    CT_JUMP,         /* to `target` */
    CT_BRANCH,       /* to `target`, on a condition */
    CT_CALL,         /* of `target` */
    CT_INDIRECT_CALL,
    CT_INDIRECT_JUMP,
    CT_RETURN
};

struct ct_instruction {
    uint64_t address;
    uint64_t target; /* of a jump or call, or the data that it reaches by its own address */
    uint8_t bytes[CT_LONGEST_INSTRUCTION];
    uint8_t size; /* 0 if it could not be decoded */
    uint8_t kind;
    bool is_pc_relative; /* in its data */
    uint8_t modrm_at;    /* x86-64 only */
};

/* The first one in `code`. One thread at a time. */
struct ct_instruction ct_decode(struct ct_span code);

/* Bytes that would jump or call if an instruction began there. */
struct ct_transfer {
    size_t offset;
    enum ct_instruction_kind kind; /* CT_JUMP, on a condition too, CT_CALL or CT_INDIRECT_CALL */
    bool is_short;                 /* many bytes look so by chance */
    uint64_t target;               /* for an indirect call, the memory that it reads, or 0 */
};

/*
 * Finds the first at or after its offset without the decoder, which is too slow for whole
 * functions. Short jumps are found only where they could reach the start of the code.
 */
bool ct_find_transfer(struct ct_span code, struct ct_transfer *transfer);

/* Whether this is an entry of a PLT. */
bool ct_jumps_to_import(struct ct_span code);

/* Follows an instruction that builds a constant in the result's register. False for any other. */
bool ct_fold_result(const struct ct_instruction *instruction, uint64_t *result);

#endif
