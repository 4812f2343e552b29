#include "stack/walk.h"

#include <sys/auxv.h>

#include "base/cache.h"
#include "stack/alternate_stack.h"
#include "stack/libgcc.h"
#include "stack/libunwind.h"
#include "stack/readable_memory.h"
#include "stack/register_rules.h"
#include "stack/unwind_index.h"

enum { RULE_SLOTS = 16384, LONGEST_ENTRY = 96, WORD = sizeof(uintptr_t) };

/* Keyed by address, and for a plugin by its fingerprint too, in case it is reloaded. */
CT_TABLE static struct ct_cache_slot rules[RULE_SLOTS];

struct walk {
    enum ct_unwinder unwinder;
    uintptr_t pc, sp, fp;
    uintptr_t link;       /* 0 unless the frame is the first, or was interrupted */
    uintptr_t guessed_sp; /* of the last frame that a frame pointer led to, or 0 */
    struct ct_object object;
    uint64_t fingerprint;
    bool is_fingerprint_certain, met_plugin;
    struct ct_readable_memory memory;
    /* All of them, for a complex rule. They lag behind: these are as of so many frames. */
    struct ct_registers *registers;
    size_t registers_depth;
};

void ct_walk_prepare(void)
{
    ct_readable_memory_prepare();
    ct_alternate_stacks_prepare();
}

/* Code without unwind data may keep anything in the frame pointer's register. */
static bool is_at_guess(const struct walk *walk)
{
    return walk->sp == walk->guessed_sp;
}

/* Returns the rule for an address that has no object to enter, or else CT_RULE_UNASKED. */
static ct_rule enter_object(struct walk *walk, uintptr_t address)
{
    struct ct_object object;
    if (ct_range_holds(walk->object.range, address))
        return CT_RULE_UNASKED;
    if (!ct_object_at(address, &object))
        return !walk->guessed_sp && ct_is_signal_return(&walk->memory, walk->pc)
                   ? CT_RULE_SIGNAL
                   : CT_RULE_GENERATED;
    /* Only a true frame keeps another thread from unloading a plugin while we read it. */
    if (is_at_guess(walk) && !ct_is_permanent(object.map))
        return CT_RULE_DOUBTFUL;
    walk->object = object;
    walk->fingerprint =
        ct_mix(ct_object_fingerprint(&object, &walk->is_fingerprint_certain) + walk->unwinder);
    return CT_RULE_UNASKED;
}

static uint64_t permanent_key(enum ct_unwinder unwinder, uintptr_t pc)
{
    return ct_mix(pc ^ (uint64_t)unwinder << 62);
}

/* For an address in the object that was entered last. 0 if nothing may be kept of it. */
static uint64_t key_in_object(const struct walk *walk, uintptr_t instruction)
{
    uint64_t version =
        walk->is_fingerprint_certain ? 1 : ct_hash_unwind_data(&walk->object, instruction);
    return version ? ct_mix((instruction ^ walk->fingerprint) + version) : 0;
}

static CT_NOINLINE ct_rule find_rule(struct walk *walk)
{
    uintptr_t instruction = walk->pc - 1;
    bool met_plugin_before = walk->met_plugin;
    walk->met_plugin = true;
    ct_rule rule = enter_object(walk, instruction);
    if (rule)
        return rule;
    uint64_t key = key_in_object(walk, instruction);
    rule = key ? ct_cache_get(rules, RULE_SLOTS, key) : CT_RULE_UNASKED;
    if (CT_LIKELY(rule))
        return rule;

    if (ct_is_signal_return(&walk->memory, walk->pc))
        rule = CT_RULE_SIGNAL;
    else if (walk->unwinder == CT_LIBUNWIND)
        rule = ct_libunwind_rule(instruction);
    /* libgcc also stands in while a fork keeps threads out of libunwind. */
    if (!rule)
        rule = ct_libgcc_rule(instruction);
    /* An older glibc's _start has no unwind data on aarch64. */
    if (rule == CT_RULE_MISSING && instruction - getauxval(AT_ENTRY) < LONGEST_ENTRY)
        rule = CT_RULE_OUTERMOST;
    if (ct_is_permanent(walk->object.map)) {
        key = permanent_key(walk->unwinder, walk->pc);
        walk->met_plugin = met_plugin_before;
    }
    if (rule && key)
        ct_cache_put(rules, RULE_SLOTS, key, rule);
    return rule;
}

/* After a guess, an address may be one that another thread unmaps between our test and our read. */
static bool read_saved(struct walk *walk, uintptr_t address, uintptr_t *word)
{
    return (!walk->guessed_sp || ct_range_holds(walk->memory.stack, address)) &&
           ct_read_word(&walk->memory, address, word);
}

static bool leave_signal_frame(struct walk *walk)
{
    uintptr_t frame = walk->sp;
    walk->link = 0;
#ifdef CT_SIGNAL_LINK
    if (!read_saved(walk, frame + CT_SIGNAL_LINK, &walk->link))
        return false;
#endif
    bool read = read_saved(walk, frame + CT_SIGNAL_PC, &walk->pc) &&
                read_saved(walk, frame + CT_SIGNAL_SP, &walk->sp) &&
                read_saved(walk, frame + CT_SIGNAL_FP, &walk->fp);
    walk->pc++;
    return read;
}

static bool leave_frame(struct walk *walk, ct_rule rule)
{
    uintptr_t base = ct_rule_kind(rule) == CT_RULE_FROM_FP ? walk->fp : walk->sp;
    uintptr_t sp = base + ct_rule_bytes(rule, CT_RULE_FRAME);
    uintptr_t return_distance = ct_rule_bytes(rule, CT_RULE_RETURN);
    uintptr_t fp_distance = ct_rule_bytes(rule, CT_RULE_FP);
    uintptr_t pc = walk->link;
    /* On aarch64 the saved pair may lie anywhere in a frame, so a guess does not know the sp. */
    if (CT_LINK && is_at_guess(walk) && fp_distance)
        sp = walk->fp + fp_distance;
    /* Each step must move up the stack, or wrong data could send the walk in circles. */
    bool stepped = return_distance ? sp > walk->sp && read_saved(walk, sp - return_distance, &pc)
                                   : sp >= walk->sp && pc;
    if (!stepped || (fp_distance && !read_saved(walk, sp - fp_distance, &walk->fp)))
        return false;
    walk->pc = ct_plain_address(pc);
    walk->sp = sp;
    walk->link = 0;
    return true;
}

/* The frame pointer points at the caller's, and the return address follows that. */
static bool leave_by_frame_pointer(struct walk *walk)
{
    const struct ct_range stack = walk->memory.stack;
    uintptr_t pair = walk->fp;
    if (pair % WORD || pair < walk->sp || !ct_range_holds(stack, pair) ||
        !ct_range_holds(stack, pair + WORD))
        return false;
    uintptr_t pc = ct_plain_address(ct_stack_word(pair + WORD));
    if (pc < CT_LOWEST_CODE || pc >> CT_ADDRESS_BITS || ct_range_holds(stack, pc))
        return false;
    walk->pc = pc;
    walk->fp = ct_stack_word(pair);
    walk->sp = walk->guessed_sp = pair + WORD + WORD;
    walk->link = 0;
    return true;
}

static bool step_registers(struct walk *walk)
{
    uintptr_t instruction = walk->registers->value[CT_PC];
    uint64_t key = enter_object(walk, instruction) ? 0 : key_in_object(walk, instruction);
    if (!key)
        return false;
    enum ct_register_step outcome = ct_register_rules_apply(key, walk->registers, &walk->memory);
    if (outcome == CT_REGISTERS_UNASKED) {
        ct_libunwind_register_rules(instruction, key);
        outcome = ct_register_rules_apply(key, walk->registers, &walk->memory);
    }
    return outcome == CT_REGISTERS_STEPPED;
}

/* Takes all the registers through the frames so far, and then through this one. */
static CT_NOINLINE bool leave_complex_frame(struct walk *walk, const struct ct_backtrace *backtrace)
{
    uintptr_t *value = walk->registers->value;
    if (walk->unwinder == CT_LIBGCC || walk->guessed_sp)
        return false;
    while (walk->registers_depth < backtrace->count) {
        if (!step_registers(walk))
            return false;
        value[CT_PC] = (uintptr_t)backtrace->frames[walk->registers_depth++] - 1;
    }
    if (value[CT_SP] != walk->sp || !step_registers(walk) || value[CT_SP] <= walk->sp)
        return false;
    walk->pc = ct_plain_address(value[CT_PC]);
    walk->sp = value[CT_SP];
    walk->fp = value[CT_FP];
    walk->link = 0;
    value[CT_PC] = walk->pc - 1;
    walk->registers_depth++;
    return true;
}

static bool step(struct walk *walk, ct_rule rule, const struct ct_backtrace *backtrace)
{
    switch (ct_rule_kind(rule)) {
    case CT_RULE_FROM_SP:
    case CT_RULE_FROM_FP:
        return leave_frame(walk, rule);
    case CT_RULE_SIGNAL:
        return leave_signal_frame(walk);
    case CT_RULE_MISSING:
    case CT_RULE_GENERATED:
        return leave_by_frame_pointer(walk);
    case CT_RULE_COMPLEX:
        return leave_complex_frame(walk, backtrace);
    default:
        return false;
    }
}

/*
 * In front of the rules of code that is never unloaded, for the usual frames. One word holds the
 * rule and the bits of the address that its place does not give, so it is read at once and never
 * torn.
 */
enum {
    SHORTCUT_BITS = 11,
    SAVED_BITS = 7,
    FRAME_BITS = 12,
    TAG_SHIFT = 2 * SAVED_BITS + FRAME_BITS + 1
};
CT_TABLE static ct_word shortcuts[2][1 << SHORTCUT_BITS]; /* the second is for libgcc */

static CT_INLINE ct_word *shortcut_for(enum ct_unwinder unwinder, uintptr_t pc)
{
    return &shortcuts[unwinder == CT_LIBGCC][pc % (1 << SHORTCUT_BITS)];
}

static void add_shortcut(enum ct_unwinder unwinder, uintptr_t pc, ct_rule rule)
{
    uint64_t frame = ct_rule_bytes(rule, CT_RULE_FRAME) / WORD, tag = pc >> SHORTCUT_BITS;
    uint64_t to_pc = ct_rule_bytes(rule, CT_RULE_RETURN) / WORD,
             to_fp = ct_rule_bytes(rule, CT_RULE_FP) / WORD;
    bool from_fp = ct_rule_kind(rule) == CT_RULE_FROM_FP;
    if ((from_fp || ct_rule_kind(rule) == CT_RULE_FROM_SP) && (CT_LINK ? to_pc : to_pc == 1) &&
        CT_MAX(to_pc, to_fp) <= frame && !((to_pc | to_fp) >> SAVED_BITS) &&
        !(frame >> FRAME_BITS) && !(tag >> (64 - TAG_SHIFT)))
        CT_STORE(*shortcut_for(unwinder, pc),
                 (((tag << 1 | from_fp) << SAVED_BITS | to_fp) << SAVED_BITS | to_pc)
                         << FRAME_BITS |
                     frame);
}

/* Stops before a frame that has no shortcut or is not on the thread's own stack. */
static CT_INLINE void follow_shortcuts(struct walk *walk, struct ct_backtrace *backtrace,
                                       uintptr_t *stack_pointers)
{
    uintptr_t pc = walk->pc, sp = walk->sp, fp = walk->fp,
              top = walk->memory.stack.start + walk->memory.stack.size;
    if (!ct_range_holds(walk->memory.stack, sp) || is_at_guess(walk))
        return;
    const enum ct_unwinder unwinder = walk->unwinder;
    void **next = backtrace->frames + backtrace->count,
         **end = backtrace->frames + backtrace->capacity;
    for (; next < end; next++) {
        uint64_t word = CT_LOAD(*shortcut_for(unwinder, pc));
        uintptr_t base = word >> (TAG_SHIFT - 1) & 1 ? fp : sp,
                  outer = base + WORD * (word % (1 << FRAME_BITS));
        if (CT_UNLIKELY(word >> TAG_SHIFT != pc >> SHORTCUT_BITS || base < sp || outer <= base ||
                        outer > top))
            break;
        /* Each frame waits for this load, so its address is a constant where it can be. */
        uintptr_t to_pc = CT_LINK ? (word >> FRAME_BITS) % (1 << SAVED_BITS) : 1;
        uintptr_t caller = ct_stack_word(outer - WORD * to_pc);
        uintptr_t to_fp = (word >> (FRAME_BITS + SAVED_BITS)) % (1 << SAVED_BITS);
        if (CT_UNLIKELY(!caller))
            break;
        fp = to_fp ? ct_stack_word(outer - WORD * to_fp) : fp;
        sp = outer;
        if (stack_pointers)
            stack_pointers[next - backtrace->frames] = sp;
        *next = (void *)(pc = ct_plain_address(caller));
    }
    walk->link = sp == walk->sp ? walk->link : 0;
    walk->pc = pc;
    walk->sp = sp;
    walk->fp = fp;
    backtrace->count = (size_t)(next - backtrace->frames);
}

/* Returns the kind of the rule at which the walk ended. */
static enum ct_rule_kind follow_rules(struct walk *walk, struct ct_backtrace *backtrace)
{
    for (;;) {
        if (CT_UNLIKELY(backtrace->stack_pointers)) /* spares the usual loop that test */
            follow_shortcuts(walk, backtrace, backtrace->stack_pointers);
        else
            follow_shortcuts(walk, backtrace, NULL);
        ct_rule rule = ct_cache_get(rules, RULE_SLOTS, permanent_key(walk->unwinder, walk->pc));
        if (rule)
            add_shortcut(walk->unwinder, walk->pc, rule);
        else
            rule = find_rule(walk);
        enum ct_rule_kind kind = ct_rule_kind(rule);
        backtrace->crosses_signal |= kind == CT_RULE_SIGNAL;
        bool stepped = step(walk, rule, backtrace);
        /* A guess that leads nowhere was probably wrong. In generated code, the perf map tells. */
        if (!stepped && is_at_guess(walk) && kind != CT_RULE_GENERATED && kind != CT_RULE_OUTERMOST)
            backtrace->count--;
        if (stepped && !walk->pc)
            return CT_RULE_OUTERMOST;
        if (!stepped || !ct_backtrace_add(backtrace, walk->pc, walk->sp))
            return kind;
    }
}

CT_HOT CT_NOINLINE enum ct_unwinder ct_walk(enum ct_unwinder unwinder,
                                            struct ct_backtrace *backtrace)
{
    struct ct_registers start = { 0 };
    ct_registers_capture(&start);
    if (!ct_libunwind_is_usable())
        unwinder = CT_LIBGCC;
    struct walk walk = { .unwinder = unwinder,
                         .pc = start.value[CT_PC] + 1,
                         .sp = start.value[CT_SP],
                         .fp = start.value[CT_FP],
                         .link = start.value[CT_LINK],
                         .registers = &start };
    backtrace->count = 0;
    ct_readable_memory_start(&walk.memory, walk.sp);
    enum ct_rule_kind ending = follow_rules(&walk, backtrace);
    backtrace->complete = ending == CT_RULE_OUTERMOST;
    backtrace->is_permanent = !walk.met_plugin;
    /* The last resort. libunwind alone would not get past the frames that have no unwind data. */
    if (ending == CT_RULE_COMPLEX && unwinder != CT_LIBGCC && !walk.guessed_sp &&
        backtrace->count < backtrace->capacity) {
        ct_registers_capture(&start);
        struct ct_backtrace whole = { .frames = backtrace->frames,
                                      .stack_pointers = backtrace->stack_pointers,
                                      .capacity = backtrace->capacity };
        if (ct_libunwind_walk(&start, &whole))
            *backtrace = whole;
    }
    return unwinder;
}
