#include "stack/python/interpreter.h"

#include <string.h>

#include "base/cache.h"
#include "base/text.h"
#include "loader/dynamic.h"
#include "loader/object_path.h"

#define EVALUATOR "_PyEval_EvalFrameDefault"

enum { OBJECT_SLOTS = 128, REMEMBERED = 4, NO_PYTHON = REMEMBERED + 1 };

static bool is_python_alone(const struct ct_object *object)
{
    const char *directory, *name = ct_base_name(ct_object_path(object, &directory));
    const char *wanted = ct_is_main_program(object->map) ? "python" : "libpython";
    return strncmp(name, wanted, strlen(wanted)) == 0;
}

static bool describe(const struct ct_object *object, struct ct_python *python)
{
    const struct link_map *map = object->map;
    struct ct_range evaluator = ct_dynamic_extent(map, EVALUATOR);
    if (!evaluator.start)
        return false;
    uintptr_t is_finalizing = ct_dynamic_lookup(map, "Py_IsFinalizing");
    if (!is_finalizing)
        is_finalizing = ct_dynamic_lookup(map, "_Py_IsFinalizing");
    *python = (struct ct_python){
        .object = object->range,
        .evaluator = evaluator,
        .is_its_own = is_python_alone(object),
        .thread_state = (void *(*)(void))ct_dynamic_lookup(map, "PyGILState_GetThisThreadState"),
        .is_finalizing = (int (*)(void))is_finalizing,
    };
    python->is_known =
        python->thread_state && is_finalizing && ct_python_find_layout(map, &python->layout);
    return true;
}

/* Each is written once. A host that loads more interpreters has them described at each sample. */
static struct {
    struct ct_python python;
    _Atomic bool is_written;
} remembered[REMEMBERED];

/* Returns the answer to cache, or 0. */
static uint64_t remember(const struct ct_python *python)
{
    static ct_word count;
    uint64_t index = CT_ADD(count, 1);
    if (index >= REMEMBERED)
        return 0;
    remembered[index].python = *python;
    atomic_store_explicit(&remembered[index].is_written, true, memory_order_release);
    return index + 1;
}

static const struct ct_python *python_in(const struct ct_object *object, struct ct_python *spare)
{
    CT_TABLE static struct ct_cache_slot answers[OBJECT_SLOTS];
    bool certain;
    uint64_t key = ct_mix(ct_object_fingerprint(object, &certain));
    uint64_t answer = ct_cache_get(answers, OBJECT_SLOTS, key);
    if (answer == NO_PYTHON)
        return NULL;
    if (answer && atomic_load_explicit(&remembered[answer - 1].is_written, memory_order_acquire))
        return &remembered[answer - 1].python;
    bool is_python = describe(object, spare);
    answer = !is_python ? NO_PYTHON : certain ? remember(spare) : 0;
    if (answer)
        ct_cache_put(answers, OBJECT_SLOTS, key, answer);
    return is_python ? spare : NULL;
}

static bool is_loaded_with_program(void)
{
    enum answer { UNASKED, NO, YES };
    static _Atomic enum answer known;
    enum answer answer = CT_LOAD(known);
    if (CT_LIKELY(answer))
        return answer == YES;
    const struct link_map *map = ct_objects_first(), *last = ct_objects_last_permanent();
    while (map && map != last && !ct_dynamic_lookup(map, EVALUATOR))
        map = ct_objects_next(map);
    answer = map && ct_dynamic_lookup(map, EVALUATOR) ? YES : NO;
    CT_STORE(known, answer);
    return answer == YES;
}

const struct ct_python *ct_python_on_stack(const struct ct_stack *stack, struct ct_python *spare)
{
    if (stack->is_permanent && !is_loaded_with_program())
        return NULL;
    struct ct_object object = { 0 };
    for (size_t i = 0; i < stack->depth; i++) {
        uintptr_t instruction = (uintptr_t)stack->frames[i] - 1;
        if (ct_range_holds(object.range, instruction) || !ct_object_at(instruction, &object))
            continue;
        const struct ct_python *python = python_in(&object, spare);
        if (python)
            return python;
    }
    return NULL;
}
