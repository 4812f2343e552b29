#include "process/second_copy.h"

#include "base/warning.h"
#include "loader/dynamic.h"
#include "loader/identify.h"

const bool ct_is_shared_library = CT_IN_SHARED_LIBRARY;
#ifdef CT_ARCHIVE
const bool ct_patches_by_default = false;
#endif

bool ct_join_shared_copy(void)
{
    static const ct_word always_off = 0;
    ct_share_state *share = NULL;
    for (const struct link_map *map = ct_objects_first(); map && !share; map = ct_objects_next(map))
        share = (ct_share_state *)ct_dynamic_lookup(map, CT_SHARE_STATE_FUNCTION);
    if (!share || ct_range_holds(ct_own_code, (uintptr_t)share))
        return false;
    struct ct_thread *thread;
    struct ct_process *process = share(COMPTRACE_VERSION, CT_STATE_SIZES, &thread);
    if (process) {
        ct_thread_shift = (uintptr_t)thread - (uintptr_t)&ct_own_thread;
        ct_process = process;
    } else {
        CT_WARN(
            "the first library is of another release than a later copy, which is switched off.");
    }
    /* Its wrappers and hooks are built for a state of its own, so the first does their work. */
    if (ct_is_shared_library)
        atomic_store(&ct_enabled, &always_off);
    return true;
}
