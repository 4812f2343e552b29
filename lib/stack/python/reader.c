/*
 * Puts the calling thread's Python frames among its native ones. Only that thread changes them, and
 * they keep their code alive, so they are read without the GIL.
 *
 * Each call of the evaluator from C runs a group of frames, and keeps a record of that on the
 * native stack. The record's address, the group's anchor, tells where the group belongs.
 */
#include "stack/python/reader.h"

#include <pthread.h>

#include "stack/python/frame.h"
#include "stack/python/interpreter.h"
#include "stack/walk.h"

enum {
    NATIVE_FRAMES = 256, /* before 3.11, one Python frame takes about four */
    LONGEST_GROUP = 4096,
    FIRST_ENTRY_OWNER = 3 /* frames with this owner or a later one are such records */
};

struct cursor {
    const struct ct_python_layout *layout;
    int (*is_finalizing)(void);
    uintptr_t frame;   /* the innermost that has not been added, or 0 */
    uintptr_t c_frame; /* its group's record, up to 3.11 */
};

static bool is_entry_record(const struct ct_python_layout *layout, uintptr_t frame)
{
    return layout->frame.owner && ct_python_byte(frame, layout->frame.owner) >= FIRST_ENTRY_OWNER;
}

static uintptr_t caller_of(const struct ct_python_layout *layout, uintptr_t frame)
{
    return ct_python_word(frame, layout->frame.previous);
}

static void skip_entry_records(struct cursor *cursor)
{
    while (cursor->frame && is_entry_record(cursor->layout, cursor->frame))
        cursor->frame = caller_of(cursor->layout, cursor->frame);
}

/* Returns 0 if it is not known. */
static uintptr_t anchor_of(const struct cursor *cursor)
{
    if (!cursor->layout->frame.owner)
        return cursor->c_frame;
    uintptr_t frame = cursor->frame;
    for (size_t i = 0; frame && i < LONGEST_GROUP; i++, frame = caller_of(cursor->layout, frame))
        if (is_entry_record(cursor->layout, frame))
            return frame;
    return 0;
}

static bool ends_group(const struct ct_python_layout *layout, uintptr_t frame, uintptr_t caller)
{
    if (layout->frame.owner)
        return is_entry_record(layout, caller);
    return !layout->frame.is_entry || ct_python_byte(frame, layout->frame.is_entry);
}

static bool add_group(struct cursor *cursor, struct ct_frame_sink *sink)
{
    const struct ct_python_layout *layout = cursor->layout;
    uintptr_t frame;
    do {
        frame = cursor->frame;
        if (cursor->is_finalizing() || !ct_python_add_frame(layout, frame, sink))
            return false;
        cursor->frame = caller_of(layout, frame);
    } while (cursor->frame && !ends_group(layout, frame, cursor->frame));
    skip_entry_records(cursor);
    if (cursor->c_frame)
        cursor->c_frame = ct_python_word(cursor->c_frame, layout->c_frame.previous);
    return true;
}

/* Returns SIZE_MAX if there is none. */
static size_t outermost_evaluator(const struct ct_python *python, const struct ct_backtrace *native)
{
    size_t i = native->count;
    while (i && !ct_range_holds(python->evaluator, (uintptr_t)native->frames[i - 1] - 1))
        i--;
    return i - 1;
}

/*
 * The interpreter's own frames say nothing that Python's do not, and change as it optimizes, which
 * would split a site. They are left out from above the codec's caller to the last Python frame.
 */
static bool merge(const struct ct_python *python, struct cursor cursor,
                  const struct ct_backtrace *native, size_t first, struct ct_frame_sink *sink)
{
    /*
     * 3.9 keeps no records, and runs one frame in each call of the evaluator. The rarely run parts
     * of that lie outside its symbol, so the outermost call takes the frames that are left.
     */
    bool has_anchors = python->layout.minor > 9;
    size_t outermost = outermost_evaluator(python, native);
    size_t last_chance = native->complete ? outermost : SIZE_MAX;
    uintptr_t anchor = anchor_of(&cursor);
    for (size_t i = first; i < native->count; i++) {
        /* Beyond a greenlet's first frame lie the remains of others, which differ at each call. */
        if (!cursor.frame && (!native->complete || (outermost != SIZE_MAX && outermost >= i)))
            return false;
        uintptr_t address = (uintptr_t)native->frames[i];
        bool is_interpreter = i > first && ct_range_holds(python->object, address - 1);
        bool is_left_out = is_interpreter && python->is_its_own && cursor.frame;
        bool is_due = !has_anchors && ct_range_holds(python->evaluator, address - 1);
        uintptr_t frame_end =
            i > first && i + 1 < native->count ? native->stack_pointers[i + 1] : 0;
        while (cursor.frame && (has_anchors ? anchor < frame_end : is_due || i == last_chance)) {
            if (!add_group(&cursor, sink))
                return false;
            anchor = anchor_of(&cursor);
            is_due = false;
            is_left_out = is_interpreter;
        }
        if (!is_left_out && !sink->add_native(sink, address))
            return false;
    }
    while (cursor.frame)
        if (!add_group(&cursor, sink))
            return false;
    return native->complete;
}

/* A zero among a greenlet's remains also ends a walk. A real end is libc's, or follows its frame.
 */
static bool ends_in_libc(const struct ct_backtrace *native)
{
    const struct link_map *libc = ct_objects_libc();
    struct ct_object object;
    for (size_t i = native->count - CT_MIN(native->count, 2U); libc && i < native->count; i++)
        if (ct_object_at((uintptr_t)native->frames[i] - 1, &object) && object.map == libc)
            return true;
    return !libc;
}

/* The sample's own walk is too short, and lacks the stack pointers. */
static CT_NOINLINE enum ct_language_result walk_and_merge(const struct ct_python *python,
                                                          struct cursor cursor,
                                                          const struct ct_stack *stack,
                                                          struct ct_frame_sink *sink)
{
    void *frames[NATIVE_FRAMES];
    uintptr_t stack_pointers[NATIVE_FRAMES];
    struct ct_backtrace native = { frames, stack_pointers, .capacity = NATIVE_FRAMES };
    ct_walk(stack->unwinder, &native);
    native.complete = native.complete && ends_in_libc(&native);
    size_t first = 0;
    while (first < native.count && frames[first] != stack->frames[0])
        first++;
    /* A signal may have caught the interpreter with a frame half made. */
    if (first == native.count || native.crosses_signal)
        return CT_NOT_READ;
    skip_entry_records(&cursor);
    if (!cursor.frame)
        return CT_NOT_READ;
    return merge(python, cursor, &native, first, sink) ? CT_READ_WHOLE : CT_READ_CUT;
}

/*
 * A Python that shuts down frees the states of its daemon threads at once. It leaves their frames,
 * but may free names at its very end. So we ask after each read from a state, and before each
 * frame.
 */
CT_UNSANITIZED static bool read_thread(const struct ct_python *python, uintptr_t at,
                                       uintptr_t *word)
{
    *word = __atomic_load_n((const uintptr_t *)at, __ATOMIC_ACQUIRE);
    return !python->is_finalizing();
}

CT_HOT enum ct_language_result ct_read_python_stack(const struct ct_stack *native,
                                                    struct ct_frame_sink *sink)
{
    struct ct_python spare;
    const struct ct_python *python = ct_python_on_stack(native, &spare);
    if (!python || !python->is_known)
        return python ? CT_UNKNOWN_RUNTIME : CT_NOT_READ;
    const struct ct_python_layout *layout = &python->layout;
    uintptr_t thread = (uintptr_t)python->thread_state(), id;
    if (!thread || python->is_finalizing() || !read_thread(python, thread + layout->thread.id, &id))
        return CT_NOT_READ;
    if (id != (uintptr_t)pthread_self())
        return CT_UNKNOWN_RUNTIME;
    struct cursor cursor = { layout, .is_finalizing = python->is_finalizing };
    if (layout->thread.c_frame &&
        !read_thread(python, thread + layout->thread.c_frame, &cursor.c_frame))
        return CT_NOT_READ;
    uintptr_t current = layout->thread.frame ? thread + layout->thread.frame
                                             : cursor.c_frame + layout->c_frame.frame;
    if (!read_thread(python, current, &cursor.frame) || !cursor.frame)
        return CT_NOT_READ;
    return walk_and_merge(python, cursor, native, sink);
}
