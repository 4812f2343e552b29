#include "process/second_copy.h"

#include "base/warning.h"
#include "loader/dynamic.h"
#include "loader/identify.h"

#ifdef CT_ARCHIVE

const bool ct_is_shared_library = false;

bool ct_join_shared_copy(void)
{
    ct_share_state *share = NULL;
    for (const struct link_map *map = ct_objects_first(); map && !share; map = ct_objects_next(map))
        share = (ct_share_state *)ct_dynamic_lookup(map, CT_SHARE_STATE_FUNCTION);
    if (!share)
        return false;
    struct ct_thread *thread;
    struct ct_process *process = share(COMPTRACE_VERSION, CT_STATE_SIZES, &thread);
    if (process) {
        ct_thread_shift = (uintptr_t)thread - (uintptr_t)&ct_own_thread;
        ct_process = process;
    } else {
        CT_WARN(
            "libcomptrace.so is of another release than the linked copy, which is switched off.");
    }
    return true;
}

#else

const bool ct_is_shared_library = true;

bool ct_join_shared_copy(void)
{
    return false;
}

#endif
