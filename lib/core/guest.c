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

#define STATE_SIZES (sizeof(struct ct_process) << 16 | sizeof(struct ct_thread))

#ifdef CT_ARCHIVE

const bool ct_is_shared_library = false;

bool ct_join_preloaded_copy(void)
{
    const struct link_map *last = ct_objects_last_permanent();
    share_state *share = NULL;
    for (const struct link_map *map = last; map && !share; map = map->l_prev)
        share = (share_state *)ct_dynamic_lookup(map, "comptrace_private_share_state");
    /* A plugin may be unloaded, so it must leave no pointers behind. It keeps its own profile. */
    struct ct_object own = ct_own_object();
    if (!share || !ct_is_permanent(own.map))
        return false;

    struct ct_thread *thread;
    struct ct_process *process = share(COMPTRACE_VERSION, STATE_SIZES, &thread);
    if (!process || process->guest_gate) {
        CT_SAY("this program has several copies of comptrace; one that it links is switched off.");
        return true;
    }
    process->guest_gate = &ct_enabled;
    process->guest_code = own.range;
    ct_thread_shift = (uintptr_t)thread - (uintptr_t)&ct_own_thread;
    ct_process = process;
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

bool ct_join_preloaded_copy(void)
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

void ct_gates_point_at(const ct_word *flag)
{
    if (ct_process->gate)
        atomic_store(ct_process->gate, flag);
    if (ct_process->guest_gate)
        atomic_store(ct_process->guest_gate, flag);
}
