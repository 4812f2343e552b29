#include "stack/fde_check.h"

#include "stack/readable_memory.h"

enum { REMEMBER_STATE = 0x0a, RESTORE_STATE = 0x0b, STATE_LIMIT = 16, LENGTH_LIMIT = 1 << 18 };
/* After the length: the distance to the common entry, the first address and the range. */
enum { FIXED_FIELDS = 12 };

/* Each opcode's operands: a digit is that many bytes, n a LEB128 number, b a counted block. */
static const char *const operands[0x30] = {
    "",  "4", "1", "2",  "4",  "nn", "n", "n",  "n",  "nn", "",          "",  "nn",
    "n", "n", "b", "nb", "nn", "nn", "n", "nn", "nn", "nb", [0x2d] = "", "n", "nn",
};

struct cursor {
    uintptr_t at, end;
    bool failed;
    struct ct_readable_memory memory;
};

CT_UNSANITIZED static uint8_t next_byte(struct cursor *cursor)
{
    cursor->failed |= cursor->at >= cursor->end ||
                      !ct_word_is_readable(&cursor->memory, cursor->at & ~(uintptr_t)7);
    return cursor->failed ? 0 : *(const uint8_t *)cursor->at++;
}

static void skip_operands(struct cursor *cursor, const char *kinds)
{
    for (; *kinds; kinds++) {
        uint32_t length = *kinds <= '9' ? (uint32_t)(*kinds - '0') : 0;
        for (unsigned shift = 0, byte = *kinds <= '9' ? 0 : 0x80; byte & 0x80; shift += 7) {
            byte = next_byte(cursor);
            length |= *kinds == 'b' && shift < 32 ? (byte & 0x7f) << shift : 0;
        }
        cursor->at += length;
    }
}

bool ct_fde_is_valid(uintptr_t entry)
{
    struct cursor cursor = { .at = entry + sizeof(uint32_t) + FIXED_FIELDS };
    uintptr_t length;
    if (!ct_read_word(&cursor.memory, entry, &length) || (uint32_t)length > LENGTH_LIMIT)
        return false;
    cursor.end = entry + sizeof(uint32_t) + (uint32_t)length;
    skip_operands(&cursor, "b"); /* the augmentation */
    for (int states = 0; cursor.at < cursor.end && !cursor.failed;) {
        uint8_t opcode = next_byte(&cursor);
        states += (opcode == REMEMBER_STATE) - (opcode == RESTORE_STATE);
        const char *kinds = opcode < CT_COUNT(operands) ? operands[opcode] : NULL;
        if (opcode >> 6) /* these three carry an operand in their low bits */
            kinds = opcode >> 6 == 2 ? "n" : "";
        if (!kinds || states < 0 || states > STATE_LIMIT)
            return false;
        skip_operands(&cursor, kinds);
    }
    return !cursor.failed && cursor.at == cursor.end;
}
