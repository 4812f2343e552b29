/*
 * Capstone does the decoding. The Makefile links this file with its archive and makes that code
 * local, so a host's own Capstone is not touched.
 */
#include <capstone/capstone.h>
#include <string.h>

#include "base/compiler.h"
#include "loader/patching/instruction.h"

/* Defining these keeps the other architectures, 5 MB of them, in the archive. */
#define WITHOUT(name)                                                                              \
    int name##_global_init(void), name##_option(void);                                             \
    int name##_global_init(void)                                                                   \
    {                                                                                              \
        return CS_ERR_ARCH;                                                                        \
    }                                                                                              \
    int name##_option(void) __attribute__((alias(#name "_global_init")));

/* clang-format off */
WITHOUT(ARM) WITHOUT(BPF) WITHOUT(EVM) WITHOUT(M680X) WITHOUT(M68K) WITHOUT(Mips) WITHOUT(MOS65XX)
WITHOUT(PPC) WITHOUT(RISCV) WITHOUT(SH) WITHOUT(Sparc) WITHOUT(SystemZ) WITHOUT(TMS320C64x)
WITHOUT(TRICORE) WITHOUT(WASM) WITHOUT(XCore)
#if defined(__x86_64__)
WITHOUT(AArch64)
#else
WITHOUT(X86)
#endif
    /* clang-format on */

    /* The host's allocator may not be ready. Capstone allocates only for its first instruction. */
    static struct ct_arena memory;

static void *allocate(size_t size)
{
    return ct_arena_take(&memory, size);
}

static void *allocate_array(size_t count, size_t size)
{
    return allocate(count * size);
}

static void *refuse_to_grow(void *block, size_t size)
{
    (void)block, (void)size;
    return NULL;
}

static void keep(void *block)
{
    (void)block;
}

/* Nobody reads the operands' text. */
static int print_nothing(char *text, size_t size, const char *format, va_list arguments)
{
    (void)size, (void)format, (void)arguments;
    *text = '\0';
    return 0;
}

static const cs_insn *disassemble(struct ct_span code, cs_arch architecture, cs_mode mode)
{
    static csh handle;
    static cs_insn *decoded;
    if (!handle) {
        cs_opt_mem functions = { allocate, allocate_array, refuse_to_grow, keep, print_nothing };
        cs_option(0, CS_OPT_MEM, (size_t)&functions);
        if (cs_open(architecture, mode, &handle) == CS_ERR_OK &&
            cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON) == CS_ERR_OK)
            decoded = cs_malloc(handle);
    }
    return decoded && code.size &&
                   cs_disasm_iter(handle, &code.bytes, &code.size, &code.address, decoded)
               ? decoded
               : NULL;
}

static int32_t word_at(const uint8_t *bytes)
{
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static bool starts_with(struct ct_span code, const char *bytes)
{
    return code.size >= strlen(bytes) && memcmp(code.bytes, bytes, strlen(bytes)) == 0;
}

#if defined(__x86_64__)

enum { MODRM_WITHOUT_REGISTER = 0xc7, MODRM_RIP = 0x05, MODRM_SIB = 0x04, EVEX = 0x62 };

static bool is_in_group(const cs_insn *decoded, uint8_t group)
{
    return memchr(decoded->detail->groups, group, decoded->detail->groups_count);
}

static enum ct_instruction_kind kind_of_transfer(const cs_insn *decoded, uint64_t *target)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    const cs_x86_op *operand = &x86->operands[0];
    bool is_direct = x86->op_count == 1 && operand->type == X86_OP_IMM;
    uint8_t opcode = x86->opcode[0];
    *target = is_direct ? (uint64_t)operand->imm : 0;
    if (x86->prefix[2]) /* processors disagree on an operand size here */
        return CT_UNMOVABLE;
    if (decoded->id == X86_INS_JMP)
        return is_direct ? CT_JUMP : CT_INDIRECT_JUMP;
    /* Its stand-in pushes first, which would move an operand on the stack. */
    if (decoded->id == X86_INS_CALL)
        return is_direct                       ? CT_CALL
               : (x86->modrm & 7) == MODRM_SIB ? CT_UNMOVABLE
                                               : CT_INDIRECT_CALL;
    return (opcode & 0xf0) == 0x70 || (opcode == 0x0f && (x86->opcode[1] & 0xf0) == 0x80)
               ? CT_BRANCH
               : CT_UNMOVABLE;
}

static enum ct_instruction_kind kind_of(const cs_insn *decoded, uint64_t *target)
{
    switch (decoded->id) {
    case X86_INS_ENDBR64:
        return CT_LANDING_PAD;
    case X86_INS_NOP:
        return CT_FILLER;
    case X86_INS_INT3:
        return CT_BREAKPOINT;
    case X86_INS_RET:
        return CT_RETURN;
    default:
        return is_in_group(decoded, CS_GRP_JUMP) || is_in_group(decoded, CS_GRP_CALL) ||
                       is_in_group(decoded, CS_GRP_BRANCH_RELATIVE)
                   ? kind_of_transfer(decoded, target)
                   : CT_ORDINARY;
    }
}

/* The bytes and Capstone's operands must agree on where it points. */
static bool read_pc_relative_operand(const cs_insn *decoded, struct ct_instruction *instruction)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    const cs_x86_op *operand = NULL;
    for (size_t i = 0; i < x86->op_count; i++)
        if (x86->operands[i].type == X86_OP_MEM && x86->operands[i].mem.base == X86_REG_RIP)
            operand = &x86->operands[i];
    size_t at = instruction->modrm_at = x86->encoding.modrm_offset;
    if (!at || (decoded->bytes[at] & MODRM_WITHOUT_REGISTER) != MODRM_RIP)
        return !operand;
    if (!operand || at + 1 + sizeof(int32_t) > decoded->size ||
        word_at(decoded->bytes + at + 1) != operand->mem.disp)
        return false;
    instruction->is_pc_relative = true;
    instruction->target = decoded->address + decoded->size + (uint64_t)operand->mem.disp;
    return true;
}

struct ct_instruction ct_decode(struct ct_span code)
{
    struct ct_instruction instruction = { .address = code.address };
    /* Capstone 4 gives some AVX-512 instructions a wrong length. */
    const cs_insn *decoded =
        code.size && code.bytes[0] != EVEX ? disassemble(code, CS_ARCH_X86, CS_MODE_64) : NULL;
    if (!decoded || decoded->size > CT_LONGEST_INSTRUCTION)
        return instruction;
    memcpy(instruction.bytes, code.bytes, decoded->size);
    instruction.size = (uint8_t)decoded->size;
    instruction.kind = (uint8_t)kind_of(decoded, &instruction.target);
    if (!read_pc_relative_operand(decoded, &instruction))
        instruction.kind = CT_UNMOVABLE;
    return instruction;
}

bool ct_find_transfer(struct ct_span code, struct ct_transfer *transfer)
{
    for (size_t at = transfer->offset; at + 2 <= code.size; at++) {
        uint8_t first = code.bytes[at], second = code.bytes[at + 1];
        if (at <= UINT8_MAX &&
            ((first & 0xf0) == 0x70 || (first & 0xfc) == 0xe0 || first == 0xeb)) {
            *transfer = (struct ct_transfer){ at, CT_JUMP, true,
                                              code.address + at + 2 + (uint64_t)(int8_t)second };
            return true;
        }
        bool is_direct = (first & 0xfe) == 0xe8, is_indirect = first == 0xff && second == 0x15;
        size_t end = at + (is_direct ? 5 : 6);
        if ((is_direct || is_indirect || (first == 0x0f && (second & 0xf0) == 0x80)) &&
            end <= code.size) {
            enum ct_instruction_kind kind = is_indirect     ? CT_INDIRECT_CALL
                                            : first == 0xe8 ? CT_CALL
                                                            : CT_JUMP;
            uint64_t distance = (uint64_t)word_at(code.bytes + end - sizeof(int32_t));
            *transfer = (struct ct_transfer){ at, kind, false, code.address + end + distance };
            return true;
        }
    }
    return false;
}

bool ct_jumps_to_import(struct ct_span code)
{
    if (starts_with(code, "\xf3\x0f\x1e\xfa")) /* endbr64 */
        code = ct_span_after(code, 4);
    return starts_with(code, "\xff\x25") || starts_with(code, "\xf2\xff\x25");
}

bool ct_fold_result(const struct ct_instruction *instruction, uint64_t *result)
{
    struct ct_span code = { instruction->bytes, instruction->size, 0 };
    bool is_number = starts_with(code, "\xb8"), is_address = starts_with(code, "\x48\x8d\x05");
    if (is_number || is_address)
        *result = is_number ? (uint32_t)word_at(code.bytes + 1) : instruction->target;
    return is_number || is_address;
}

#else

static uint64_t signed_field(uint32_t word, unsigned lowest, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((word >> lowest & (2 * sign - 1)) ^ sign) - sign;
}

/* Every instruction that reads the program counter has one of these few encodings. */
static enum ct_instruction_kind kind_of(uint32_t word, uint64_t address, uint64_t *target)
{
    bool tests_bit = (word & 0x7e000000) == 0x36000000;
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        *target = address + 4 * signed_field(word, 0, 26);
        return word >> 31 ? CT_CALL : CT_JUMP;
    }
    if (tests_bit || (word & 0x7e000000) == 0x34000000 || word >> 24 == 0x54) { /* cbz, b.eq */
        *target = address + 4 * signed_field(word, 5, tests_bit ? 14 : 19);
        return CT_BRANCH;
    }
    if ((word & 0xfe000000) == 0xd6000000) {
        static const uint8_t kinds[] = { CT_INDIRECT_JUMP, CT_INDIRECT_CALL, CT_RETURN,
                                         CT_UNMOVABLE };
        return kinds[CT_MIN(word >> 21 & 7, 3)];
    }
    return (word & 0xffffff3f) == 0xd503241f   ? CT_LANDING_PAD
           : (word & 0xffffffbf) == 0xd503233f ? CT_SIGNS_RETURN
           : word == 0xd503201f                ? CT_FILLER
           : (word & 0xffe0001f) == 0xd4200000 ? CT_BREAKPOINT
           : (word & 0x3b000000) == 0x18000000 ? CT_UNMOVABLE /* a load of a literal */
                                               : CT_ORDINARY;
}

struct ct_instruction ct_decode(struct ct_span code)
{
    struct ct_instruction instruction = { .address = code.address };
    if (code.address % CT_INSTRUCTION_ALIGNMENT || !disassemble(code, CS_ARCH_ARM64, CS_MODE_ARM))
        return instruction;
    uint32_t word = (uint32_t)word_at(code.bytes);
    memcpy(instruction.bytes, &word, sizeof word);
    instruction.size = sizeof word;
    instruction.kind = (uint8_t)kind_of(word, code.address, &instruction.target);
    /* A call would overwrite the return address, so no function starts with one. */
    if (instruction.kind == CT_CALL || instruction.kind == CT_INDIRECT_CALL)
        instruction.kind = CT_UNMOVABLE;
    if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
        uint64_t offset = signed_field(word, 5, 19) << 2 | (word >> 29 & 3);
        instruction.is_pc_relative = true;
        instruction.target =
            word >> 31 ? ((code.address >> 12) + offset) << 12 : code.address + offset;
    }
    return instruction;
}

bool ct_find_transfer(struct ct_span code, struct ct_transfer *transfer)
{
    for (size_t at = transfer->offset; at + 4 <= code.size; at += 4) {
        uint64_t target = 0;
        enum ct_instruction_kind kind =
            kind_of((uint32_t)word_at(code.bytes + at), code.address + at, &target);
        if (kind == CT_JUMP || kind == CT_BRANCH || kind == CT_CALL || kind == CT_INDIRECT_CALL) {
            *transfer =
                (struct ct_transfer){ at, kind == CT_BRANCH ? CT_JUMP : kind, false, target };
            return true;
        }
    }
    return false;
}

bool ct_jumps_to_import(struct ct_span code)
{
    if (starts_with(code, "\x5f\x24\x03\xd5")) /* bti c */
        code = ct_span_after(code, 4);
    /* adrp x16; ldr x17, [x16, offset] */
    return code.size >= 8 && ((uint32_t)word_at(code.bytes) & 0x9f00001f) == 0x90000010 &&
           ((uint32_t)word_at(code.bytes + 4) & 0xffc003ff) == 0xf9400211;
}

bool ct_fold_result(const struct ct_instruction *instruction, uint64_t *result)
{
    uint32_t word = (uint32_t)word_at(instruction->bytes);
    unsigned shift = 16 * (word >> 21 & 3);
    uint64_t half = (uint64_t)(word >> 5 & 0xffff) << shift;
    if (instruction->is_pc_relative && word % 32 == 0)
        *result = instruction->target;
    else if ((word & 0x7f80001f) == 0x52800000) /* movz w0 */
        *result = half;
    else if ((word & 0x7f80001f) == 0x72800000) /* movk w0 */
        *result = (*result & ~(UINT64_C(0xffff) << shift)) | half;
    else if ((word & 0xffc003ff) == 0x91000000) /* add x0, x0 */
        *result += word >> 10 & 0xfff;
    else
        return false;
    return true;
}

#endif
