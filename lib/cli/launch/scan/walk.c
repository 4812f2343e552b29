#include "cli/launch/scan/walk.h"

enum { WORD = 8, SEARCHED_WORDS = 64, CALL = 0xe8, CALL_SIZE = 5, LONGEST_ASSEMBLY = 16 << 10 };

/* Above these, aarch64 keeps a return address's signature. */
#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1)

struct walk {
    struct ct_processes *processes;
    struct ct_process *process;
    const struct ct_cpu_sample *sample;
    struct ct_sampled_stack *stack;
    uint64_t registers[CT_REGISTERS];
};

/* Here and below, 0 stands for what cannot be known. */
static uint64_t word_at(const struct walk *walk, uint64_t address)
{
    return ct_number_at(walk->sample->stack, address - walk->sample->registers[CT_SP], WORD);
}

static uint64_t value_of(const struct walk *walk, struct ct_location location)
{
    uint64_t base = walk->registers[location.base];
    uint64_t value = base + (uint64_t)(int64_t)location.offset;
    return !base ? 0 : location.is_in_memory ? word_at(walk, value) : value;
}

/* NULL if there is no code there, or no room. */
static const struct ct_code_point *push(struct walk *walk, uint64_t return_address)
{
    struct ct_sampled_stack *stack = walk->stack;
    return_address &= ADDRESS_BITS;
    const struct ct_mapping *mapping =
        ct_mapping_at(walk->processes, walk->process, return_address - 1);
    if (!mapping || stack->depth == CT_STACK_LIMIT)
        return NULL;
    return stack->points[stack->depth++] =
               ct_code_point_at(&walk->processes->files, mapping, return_address);
}

/*
 * Hand-written code, such as zstd's Huffman decoder, may have neither unwind data nor a frame
 * pointer. Its caller is then the first word on the stack that follows a call to just before it.
 */
static bool find_call_of(struct walk *walk, const struct ct_code_point *leaf)
{
    const struct ct_elf_file *file = &leaf->file->bytes;
    for (int32_t offset = 0; CT_THIS_MACHINE == EM_X86_64 && offset < SEARCHED_WORDS * WORD;
         offset += WORD) {
        uint64_t address = value_of(walk, (struct ct_location){ CT_SP, true, offset });
        uint64_t in_file = address - (walk->sample->pc + 1 - leaf->offset);
        struct ct_bytes call = ct_elf_bytes(file, in_file - CALL_SIZE);
        uint64_t target = in_file + (uint64_t)(int64_t)(int32_t)ct_number_at(call, 1, 4);
        if (ct_number_at(call, 0, 1) == CALL && leaf->offset - target < LONGEST_ASSEMBLY &&
            ct_frame_rule_at(leaf->file->cfi, &leaf->file->go, target).is_guess &&
            !ct_frame_rule_at(leaf->file->cfi, &leaf->file->go, in_file - 1).is_guess) {
            walk->registers[CT_SP] += (uint64_t)offset + WORD;
            return push(walk, address);
        }
    }
    return false;
}

/* Moves to the caller. False if it cannot be found, and then nothing has changed. */
static bool step(struct walk *walk, const struct ct_frame_rule *rule)
{
    uint64_t *registers = walk->registers;
    registers[CT_CFA] = value_of(walk, rule->cfa);
    uint64_t address = value_of(walk, rule->return_address);
    /* A signal handler may have a stack of its own. An interrupted instruction is not past. */
    if (!address || (registers[CT_CFA] < registers[CT_SP] && !rule->is_signal_frame) ||
        !push(walk, address + rule->is_signal_frame))
        return false;
    /* A function that is about to return has restored it, and its place is below the copy. */
    uint64_t saved_at = value_of(
        walk, (struct ct_location){ rule->frame_pointer.base, false, rule->frame_pointer.offset });
    if (!rule->frame_pointer.is_in_memory || saved_at >= registers[CT_SP])
        registers[CT_FP] = value_of(walk, rule->frame_pointer);
    registers[CT_SP] = registers[CT_CFA];
    registers[CT_LINK] = 0;
    return true;
}

/* Past the end of the copy, the kernel's chain goes on for as long as frames have pointers. */
static const struct ct_code_point *follow_chain(struct walk *walk,
                                                const struct ct_code_point *point)
{
    const struct ct_cpu_sample *sample = walk->sample;
    size_t link = 0;
    for (uint64_t frame = sample->registers[CT_FP];
         link < sample->chain_length && (!frame || frame != walk->registers[CT_FP]); link++)
        frame = word_at(walk, frame);
    while (point && point->rule.has_frame_pointer && link < sample->chain_length)
        point = push(walk, sample->chain[link++]);
    return point;
}

void ct_walk_sample(struct ct_processes *processes, struct ct_process *process,
                    const struct ct_cpu_sample *sample, struct ct_sampled_stack *stack)
{
    struct walk walk = { processes, process, sample, stack, { 0 } };
    memcpy(walk.registers, sample->registers, sizeof walk.registers);
    stack->depth = 0;
    const struct ct_code_point *point = push(&walk, sample->pc + 1);
    if (point && point->rule.is_guess && ct_code_file_is_intact(point->file) &&
        find_call_of(&walk, point))
        point = stack->points[stack->depth - 1];
    while (point && !point->rule.is_outermost && step(&walk, &point->rule))
        point = stack->points[stack->depth - 1];
    point = follow_chain(&walk, point);
    stack->is_cut = !point || !point->rule.is_outermost;
}
