#include "process/second_copy.h"

#include <string.h>

#include "base/warning.h"
#include "loader/dynamic.h"
#include "loader/identify.h"
#include "process/start.h"

/* Returns NULL unless the caller was built from the same release. */
typedef struct ct_process *share_state(const char *version, size_t sizes,
                                       struct ct_thread **thread);

#define STATE_SIZES (sizeof(struct ct_process) << 16 | sizeof(struct ct_thread))

#ifdef CT_ARCHIVE

const bool ct_is_shared_library = false;

bool ct_join_shared_copy(void)
{
    share_state *share = NULL;
    for (const struct link_map *map = ct_objects_first(); map && !share; map = ct_objects_next(map))
        share = (share_state *)ct_dynamic_lookup(map, CT_SHARE_STATE_FUNCTION);
    if (!share)
        return false;
    struct ct_thread *thread;
    struct ct_process *process = share(COMPTRACE_VERSION, STATE_SIZES, &thread);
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
