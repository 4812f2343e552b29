/*
 * The types describe code objects and strings themselves. Threads and frames are private: we have
 * their offsets up to 3.12, and later versions publish them for debuggers.
 */
#include "stack/python/layout.h"

#include <string.h>

#include "loader/dynamic.h"

enum {
    OLDEST = 9,
    FIRST_WITH_OFFSETS = 13,
    HEADER = 16,
    FREE_THREADED_HEADER = 32,
    MEMBER_SIZE = 40,
    MEMBER_OFFSET = 16,
    LARGEST_OFFSET = 4096
};

static const struct ct_python_layout private_layouts[FIRST_WITH_OFFSETS - OLDEST] = {
    { .minor = 9,
      .thread = { .id = 176, .frame = 24 },
      .frame = { .previous = 24, .code = 32, .instruction = 104 } },
    { .minor = 10,
      .thread = { .id = 176, .frame = 24, .c_frame = 48 },
      .c_frame = { .previous = 8 },
      .frame = { .previous = 24, .code = 32, .instruction = 96 } },
    { .minor = 11,
      .thread = { .id = 152, .c_frame = 56 },
      .c_frame = { .frame = 8, .previous = 16 },
      .frame = { .previous = 48, .code = 32, .instruction = 56, .is_entry = 68 } },
    { .minor = 12,
      .thread = { .id = 136, .c_frame = 56 },
      .c_frame = { .frame = 0, .previous = 8 },
      .frame = { .previous = 8, .code = 0, .instruction = 56, .owner = 70 } },
};

/* Which words of _Py_DebugOffsets hold what we need. Each version has its own order. */
enum { COOKIE, VERSION, IS_FREE_THREADED };
static const struct {
    uint8_t thread_frame, thread_id, frame, bytecode_index, code_file, bytecodes;
} published_words[] = {
    { 23, 24, 28, 0, 35, 0 },   /* 3.13 */
    { 26, 27, 31, 38, 40, 49 }, /* 3.14 */
    { 26, 30, 39, 46, 48, 57 }, /* 3.15 */
};
enum { FRAME_PREVIOUS = 1, FRAME_CODE = 2, FRAME_INSTRUCTION = 3, FRAME_OWNER = 5 };

static uintptr_t variable(const struct link_map *interpreter, const char *name)
{
    return ct_dynamic_extent(interpreter, name).start;
}

/* Returns 0 for anything but a final release or a candidate, as layouts change until then. */
static unsigned minor_version(const struct link_map *interpreter)
{
    uintptr_t version = variable(interpreter, "Py_Version");
    if (version) {
        uintptr_t hex = ct_python_word(version, 0);
        return hex >> 24 == 3 && (hex & 0xf0) >= 0xc0 ? hex >> 16 & 0xff : 0;
    }
    /* Py_GetVersion would write to the host's memory. These functions came with 3.10 and 3.9. */
    if (ct_dynamic_lookup(interpreter, "PyIter_Send"))
        return 10;
    return ct_dynamic_lookup(interpreter, "PyFrame_GetBack") ? 9 : 0;
}

/* Returns where a code object's file name is said to be, or 0 if the table is not understood. */
static uintptr_t read_published(uintptr_t runtime, struct ct_python_layout *layout)
{
    const uint64_t *words = (const uint64_t *)runtime;
    size_t row = layout->minor - (size_t)FIRST_WITH_OFFSETS;
    if (row >= CT_COUNT(published_words) || !runtime || memcmp(&words[COOKIE], "xdebugpy", 8) != 0)
        return 0;
    const uint64_t *frame = words + published_words[row].frame;
    layout->thread.frame = (uint16_t)words[published_words[row].thread_frame];
    layout->thread.id = (uint16_t)words[published_words[row].thread_id];
    layout->frame.previous = (uint16_t)frame[FRAME_PREVIOUS];
    layout->frame.code = (uint16_t)frame[FRAME_CODE];
    layout->frame.instruction = (uint16_t)frame[FRAME_INSTRUCTION];
    layout->frame.owner = (uint16_t)frame[FRAME_OWNER];
    if (words[IS_FREE_THREADED])
        layout->header = FREE_THREADED_HEADER;
    if (words[IS_FREE_THREADED] && published_words[row].bytecodes) {
        layout->frame.bytecode_index = (uint16_t)words[published_words[row].bytecode_index];
        layout->code.bytecodes = (uint16_t)words[published_words[row].bytecodes];
    }
    bool is_plausible = (layout->thread.frame | layout->thread.id) < LARGEST_OFFSET &&
                        CT_MAX(layout->frame.instruction, layout->frame.owner) < frame[0];
    return is_plausible ? words[published_words[row].code_file] : 0;
}

static uint16_t size_of(const struct ct_python_layout *layout, uintptr_t type)
{
    return type ? (uint16_t)ct_python_word(type, layout->header + CT_PYTHON_TYPE_SIZE) : 0;
}

static uint16_t code_member(const struct ct_python_layout *layout, const char *wanted)
{
    const char *name;
    for (uintptr_t member = layout->code_members;
         member && (name = (const char *)ct_python_word(member, 0)); member += MEMBER_SIZE)
        if (strcmp(name, wanted) == 0)
            return (uint16_t)ct_python_word(member, MEMBER_OFFSET);
    return 0;
}

static bool read_code_type(uintptr_t type, struct ct_python_layout *layout)
{
    if (!type)
        return false;
    layout->code_members = ct_python_word(type, layout->header + CT_PYTHON_TYPE_MEMBERS);
    uint16_t qualified_name = code_member(layout, "co_qualname");
    layout->code.name = qualified_name ? qualified_name : code_member(layout, "co_name");
    layout->code.file = code_member(layout, "co_filename");
    layout->code.first_line = code_member(layout, "co_firstlineno");
    layout->code.lines = code_member(layout, layout->minor == 9 ? "co_lnotab" : "co_linetable");
    layout->code.bytecode = size_of(layout, type);
    /* An alpha of 3.11 looks like 3.10, but for its qualified names. */
    return layout->code.name && layout->code.file && layout->code.first_line &&
           layout->code.lines && (qualified_name != 0) == (layout->minor >= 11);
}

static bool read_string_type(uintptr_t type, struct ct_python_layout *layout)
{
    bool has_wide_copy = layout->minor < 12;
    layout->string.ascii = (uint16_t)(layout->header + (has_wide_copy ? 32 : 24));
    layout->string.compact = (uint16_t)(layout->string.ascii + (has_wide_copy ? 24 : 16));
    layout->string.kind_shift = layout->code.bytecodes ? 8 : 2;
    return size_of(layout, type) == layout->string.compact + sizeof(void *);
}

bool ct_python_find_layout(const struct link_map *interpreter, struct ct_python_layout *layout)
{
    unsigned minor = minor_version(interpreter);
    if (minor < OLDEST)
        return false;
    bool is_published = minor >= FIRST_WITH_OFFSETS;
    *layout = is_published ? (struct ct_python_layout){ .minor = (uint16_t)minor }
                           : private_layouts[minor - OLDEST];
    layout->header = HEADER;
    uintptr_t file = is_published ? read_published(variable(interpreter, "_PyRuntime"), layout) : 0;
    /* The header comes first: a build that traces references has a longer one. */
    return (file || !is_published) &&
           size_of(layout, variable(interpreter, "PyBaseObject_Type")) == layout->header &&
           read_code_type(variable(interpreter, "PyCode_Type"), layout) &&
           read_string_type(variable(interpreter, "PyUnicode_Type"), layout) &&
           (file == layout->code.file || !is_published);
}
