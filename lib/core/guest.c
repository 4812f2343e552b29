#include "core/guest.h"

#include <string.h>

#include "base/dynamic.h"
#include "base/say.h"
#include "core/start.h"

/* Marks every file that holds a copy of the library. */
__asm__(".pushsection .note.comptrace, \"a\", %note\n.balign 4\n.long 10, 4, 1\n"
        ".asciz \"comptrace\"\n.balign 4\n.long 0\n.popsection");

/* Returns NULL unless the caller was built from the same release. */
typedef struct ct_process *share_state(const char *version, size_t sizes,
                                       struct ct_thread **thread);

static const char share_state_name[] = "comptrace_private_share_state";

#define STATE_SIZES (sizeof(struct ct_process) << 16 | sizeof(struct ct_thread))

#ifdef CT_ARCHIVE

const bool ct_is_shared_library = false;

bool ct_join_shared_copy(void)
{
    share_state *share = NULL;
    for (const struct link_map *map = ct_objects_first(); map && !share; map = ct_objects_next(map))
        share = (share_state *)ct_dynamic_lookup(map, share_state_name);
    if (!share)
        return false;
    struct ct_thread *thread;
    struct ct_process *process = share(COMPTRACE_VERSION, STATE_SIZES, &thread);
    if (process) {
        ct_thread_shift = (uintptr_t)thread - (uintptr_t)&ct_own_thread;
        ct_process = process;
    } else {
        CT_SAY(
            "libcomptrace.so is of another release than the linked copy, which is switched off.");
    }
    return true;
}

#else

const bool ct_is_shared_library = true;

CT_EXPORT share_state comptrace_private_share_state;

struct ct_process *comptrace_private_share_state(const char *version, size_t sizes,
                                                 struct ct_thread **thread)
{
    ct_start();
    *thread = &ct_own_thread;
    return strcmp(version, COMPTRACE_VERSION) == 0 && sizes == STATE_SIZES ? ct_process : NULL;
}

bool ct_join_shared_copy(void)
{
    return false;
}

#endif

bool ct_is_copy_of_us(const struct link_map *map)
{
    struct ct_object object;
    const uint8_t *bytes;
    return ct_object_at((uintptr_t)map->l_ld, &object) &&
           ct_object_note(&object, "comptrace", 1, &bytes);
}

bool ct_is_our_definition(const struct link_map *map, const char *name)
{
    /* The archive's hooks are weak. The host's own, in the same file, have replaced them. */
    return ct_dynamic_lookup(map, share_state_name) ||
           (ct_dynamic_is_weak(map, name) && ct_is_copy_of_us(map));
}
