#include "stack/walk.h"

#include "base/memo.h"
#include "stack/aside.h"
#include "stack/libgcc.h"
#include "stack/libunwind.h"
#include "stack/reach.h"

enum { RULE_SLOTS = 16384 };

/* Keyed by address and the object's fingerprint, so a reloaded plugin starts afresh. */
static struct ct_memo_slot rules[RULE_SLOTS];

struct walk {
    enum ct_walker walker;
    uintptr_t pc, sp, fp;
    uintptr_t link; /* 0 unless the frame is the first, or was interrupted */
    struct ct_range object;
    uint64_t fingerprint;
    bool cacheable;
    struct ct_reach reach;
};

void ct_walk_prepare(void)
{
    ct_reach_prepare();
    ct_aside_prepare();
}

static bool enter_object(struct walk *walk, uintptr_t address)
{
    struct ct_object object;
    if (ct_range_holds(walk->object, address))
        return true;
    if (!ct_object_at(address, &object))
        return false;
    walk->object = object.range;
    walk->fingerprint = ct_mix(ct_object_fingerprint(&object, &walk->cacheable) + walk->walker);
    return true;
}

static ct_rule find_rule(struct walk *walk)
{
    uintptr_t instruction = walk->pc - 1;
    if (!enter_object(walk, instruction))
        return ct_is_signal_return(&walk->reach, walk->pc) ? CT_RULE_SIGNAL : CT_RULE_MISSING;
    uint64_t key = ct_mix(instruction ^ walk->fingerprint);
    ct_rule rule = walk->cacheable ? ct_memo_get(rules, RULE_SLOTS, key) : CT_RULE_UNASKED;
    if (CT_LIKELY(rule))
        return rule;

    if (ct_is_signal_return(&walk->reach, walk->pc))
        rule = CT_RULE_SIGNAL;
    else if (walk->walker == CT_WALK_LIBUNWIND)
        rule = ct_libunwind_rule(instruction);
    /* libgcc also stands in while a fork keeps threads out of libunwind. */
    if (!rule)
        rule = ct_libgcc_rule(instruction);
    if (rule && walk->cacheable)
        ct_memo_put(rules, RULE_SLOTS, key, rule);
    return rule;
}

static bool leave_signal_frame(struct walk *walk)
{
    uintptr_t frame = walk->sp;
    walk->link = 0;
#ifdef CT_SIGNAL_LINK
    if (!ct_reach_read(&walk->reach, frame + CT_SIGNAL_LINK, &walk->link))
        return false;
#endif
    bool read = ct_reach_read(&walk->reach, frame + CT_SIGNAL_PC, &walk->pc) &&
                ct_reach_read(&walk->reach, frame + CT_SIGNAL_SP, &walk->sp) &&
                ct_reach_read(&walk->reach, frame + CT_SIGNAL_FP, &walk->fp);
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
    /* Each step must move up the stack, or wrong data could send the walk in circles. */
    bool stepped = return_distance
                       ? sp > walk->sp && ct_reach_read(&walk->reach, sp - return_distance, &pc)
                       : sp >= walk->sp && pc;
    if (!stepped || (fp_distance && !ct_reach_read(&walk->reach, sp - fp_distance, &walk->fp)))
        return false;
    walk->pc = ct_plain_address(pc);
    walk->sp = sp;
    walk->link = 0;
    return true;
}

/* Returns the kind of the rule at which the walk ended. */
static enum ct_rule_kind follow_rules(struct walk *walk, struct ct_trail *trail)
{
    for (;;) {
        ct_rule rule = find_rule(walk);
        enum ct_rule_kind kind = ct_rule_kind(rule);
        bool stepped =
            kind == CT_RULE_SIGNAL
                ? leave_signal_frame(walk)
                : (kind == CT_RULE_FROM_SP || kind == CT_RULE_FROM_FP) && leave_frame(walk, rule);
        if (stepped && !walk->pc)
            return CT_RULE_OUTERMOST;
        if (!stepped || !ct_trail_add(trail, walk->pc))
            return kind;
    }
}

CT_NOINLINE enum ct_walker ct_walk(enum ct_walker walker, struct ct_trail *trail)
{
    struct ct_registers start = { 0 };
    ct_registers_capture(&start);
    if (!ct_libunwind_is_usable())
        walker = CT_WALK_LIBGCC;
    trail->count = 0;
    trail->complete = false;

    enum ct_rule_kind ending = CT_RULE_COMPLEX;
    if (walker != CT_WALK_UNCACHED) {
        struct walk walk = { .walker = walker,
                             .pc = start.value[CT_PC] + 1,
                             .sp = start.value[CT_SP],
                             .fp = start.value[CT_FP],
                             .link = start.value[CT_LINK] };
        ct_reach_start(&walk.reach, walk.sp);
        ending = follow_rules(&walk, trail);
        trail->complete = ending == CT_RULE_OUTERMOST;
    }
    if (ending == CT_RULE_COMPLEX && walker != CT_WALK_LIBGCC) {
        struct ct_trail whole = { trail->frames, trail->capacity, 0, false };
        if (ct_libunwind_walk(&start, &whole))
            *trail = whole;
    }
    return walker;
}
