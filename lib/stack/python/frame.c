#include "stack/python/frame.h"

#include "stack/python/line_table.h"

enum {
    REFERENCE_TAGS = 3,
    NAME_ROOM = 320 /* more than a profile keeps, so that it sees a longer name and marks the cut */
};

struct string {
    uintptr_t characters;
    size_t length, width;
    bool is_ascii;
};

static struct string string_at(const struct ct_python_layout *layout, uintptr_t object)
{
    enum { WIDTH = 7, IS_COMPACT = 8, IS_ASCII = 16 };
    uint32_t state = (uint32_t)ct_python_int(object, layout->header + CT_PYTHON_STRING_STATE) >>
                     layout->string.kind_shift;
    struct string string = { .width = state & WIDTH, .is_ascii = state & IS_ASCII };
    if (state & IS_COMPACT)
        string.characters =
            object + (string.is_ascii ? layout->string.ascii : layout->string.compact);
    else
        string.characters = ct_python_word(object, layout->string.compact);
    if (string.characters)
        string.length = ct_python_word(object, layout->header + CT_PYTHON_LENGTH);
    return string;
}

CT_UNSANITIZED static uint32_t character_at(struct string string, size_t index)
{
    if (string.width == 1)
        return ((const uint8_t *)string.characters)[index];
    return string.width == 2 ? ((const uint16_t *)string.characters)[index]
                             : ((const uint32_t *)string.characters)[index];
}

/* Writes the character before `at`, and returns where it starts. */
static char *prepend_utf8(char *at, uint32_t character)
{
    /* This is how Python holds the bytes of a file's name that are not UTF-8. */
    bool is_escaped_byte = character >= 0xdc80 && character <= 0xdcff;
    uint32_t lead = 0;
    if (character >= 0x80 && !is_escaped_byte)
        for (lead = 0x80; lead == 0x80 || character > (~lead & 0xff) >> 1; character >>= 6) {
            *--at = (char)(0x80 | (character & 0x3f));
            lead = lead >> 1 | 0x80;
        }
    *--at = (char)(lead | character);
    return at;
}

/* Gives as much of the string's end as the buffer holds. */
static const char *utf8_of(struct string string, char buffer[NAME_ROOM], size_t *size)
{
    enum { LONGEST_CHARACTER = 4 };
    *size = string.length;
    if (string.is_ascii && string.length)
        return (const char *)string.characters;
    char *start = buffer + NAME_ROOM;
    for (size_t left = string.length; left && start - buffer >= LONGEST_CHARACTER; left--)
        start = prepend_utf8(start, character_at(string, left - 1));
    *size = (size_t)(buffer + NAME_ROOM - start);
    return start;
}

/* In bytes. It is negative in a frame that has not started. */
static intptr_t instruction_offset(const struct ct_python_layout *layout, uintptr_t frame,
                                   uintptr_t code)
{
    if (layout->minor < 11)
        return (intptr_t)ct_python_int(frame, layout->frame.instruction) * (layout->minor - 8);
    uintptr_t bytecode = code + layout->code.bytecode;
    /* Without a GIL, threads run their own copies. The array of those starts with its size. */
    if (layout->code.bytecodes) {
        size_t index = (size_t)ct_python_int(frame, layout->frame.bytecode_index);
        if (index)
            bytecode = ct_python_word(ct_python_word(code, layout->code.bytecodes),
                                      (1 + index) * sizeof(void *));
    }
    return (intptr_t)(ct_python_word(frame, layout->frame.instruction) - bytecode);
}

static uint32_t line_of(const struct ct_python_layout *layout, uintptr_t frame, uintptr_t code)
{
    uintptr_t bytes = ct_python_word(code, layout->code.lines) + layout->header;
    struct ct_python_line_table table = { (const uint8_t *)bytes + CT_PYTHON_BYTES,
                                          ct_python_word(bytes, CT_PYTHON_LENGTH),
                                          ct_python_int(code, layout->code.first_line),
                                          layout->minor };
    intptr_t offset = instruction_offset(layout, frame, code);
    return offset < 0 ? (uint32_t)table.first_line : ct_python_line(&table, (size_t)offset);
}

static bool is_code(const struct ct_python_layout *layout, uintptr_t object)
{
    uintptr_t type = object ? ct_python_word(object, layout->header - sizeof(void *)) : 0;
    return type &&
           ct_python_word(type, layout->header + CT_PYTHON_TYPE_MEMBERS) == layout->code_members;
}

bool ct_python_add_frame(const struct ct_python_layout *layout, uintptr_t frame,
                         struct ct_frame_sink *sink)
{
    uintptr_t code = ct_python_word(frame, layout->frame.code) & ~(uintptr_t)REFERENCE_TAGS;
    if (!is_code(layout, code))
        return true;
    uintptr_t name = ct_python_word(code, layout->code.name);
    uintptr_t file = ct_python_word(code, layout->code.file);
    struct ct_language_frame found = { .language = CT_PYTHON,
                                       .line = line_of(layout, frame, code) };
    /* Once a constructor's call is optimized, such a frame lies between it and its caller. */
    if (name == file && !found.line)
        return true;
    char name_buffer[NAME_ROOM], file_buffer[NAME_ROOM];
    found.function = utf8_of(string_at(layout, name), name_buffer, &found.function_size);
    found.file = utf8_of(string_at(layout, file), file_buffer, &found.file_size);
    return sink->add(sink, &found);
}
