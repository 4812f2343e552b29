#include "stack/register_rules.h"

#include "base/cache.h"

enum { SLOTS = 8192, BASE_BITS = 6, READS_BITS = 2, OFFSET_BITS = 18, WORD = sizeof(uintptr_t) };

/* A key holds the set of the registers that change, and each of those has a key of its own. */
CT_TABLE static struct ct_cache_slot cache[SLOTS];

#define IS_KNOWN (UINT64_C(1) << 63)
#define OFFSET_BIAS (INT64_C(1) << (OFFSET_BITS - 1))

static uint64_t key_of_register(uint64_t key, unsigned number)
{
    return ct_mix(key + number + 1);
}

/* 0 if it does not fit a word. */
static uint64_t pack(const struct ct_expression *expression)
{
    uint64_t word = 0;
    for (unsigned i = expression->reads + 1; i-- > 0;) {
        uint64_t field = (uint64_t)(expression->offsets[i] / WORD + OFFSET_BIAS);
        if (expression->offsets[i] % WORD || field >> OFFSET_BITS)
            return 0;
        word = word << OFFSET_BITS | field;
    }
    return IS_KNOWN | (word << READS_BITS | expression->reads) << BASE_BITS | expression->base;
}

void ct_register_rules_keep(uint64_t key, const struct ct_expression rules[CT_REGISTER_COUNT])
{
    uint64_t changed = 0;
    for (unsigned number = 0; rules && number < CT_REGISTER_COUNT; number++) {
        const struct ct_expression *rule = &rules[number];
        if (rule->base == number && !rule->reads && !rule->offsets[0])
            continue;
        uint64_t word = pack(rule);
        if (!word) {
            changed = 0;
            break;
        }
        ct_cache_put(cache, SLOTS, key_of_register(key, number), word);
        changed |= UINT64_C(1) << number;
    }
    ct_cache_put(cache, SLOTS, key, IS_KNOWN | changed);
}

static bool evaluate(uint64_t word, const struct ct_registers *registers,
                     struct ct_readable_memory *memory, uintptr_t *value)
{
    unsigned reads = (word >> BASE_BITS) % (1 << READS_BITS);
    *value = registers->value[word % (1 << BASE_BITS)];
    for (word >>= BASE_BITS + READS_BITS;; word >>= OFFSET_BITS) {
        *value += (word % (1 << OFFSET_BITS) - OFFSET_BIAS) * WORD;
        if (!reads--)
            return true;
        if (!ct_read_word(memory, *value, value))
            return false;
    }
}

enum ct_register_step ct_register_rules_apply(uint64_t key, struct ct_registers *registers,
                                              struct ct_readable_memory *memory)
{
    uint64_t changed = ct_cache_get(cache, SLOTS, key);
    if (!changed || changed == IS_KNOWN)
        return changed ? CT_REGISTERS_LOST : CT_REGISTERS_UNASKED;
    struct ct_registers caller = *registers;
    for (changed &= ~IS_KNOWN; changed; changed &= changed - 1) {
        unsigned number = (unsigned)__builtin_ctzll(changed);
        uint64_t word = ct_cache_get(cache, SLOTS, key_of_register(key, number));
        if (!word)
            return CT_REGISTERS_UNASKED;
        if (!evaluate(word, registers, memory, &caller.value[number]))
            return CT_REGISTERS_LOST;
    }
    *registers = caller;
    return CT_REGISTERS_STEPPED;
}
