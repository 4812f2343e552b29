/* Exported for a linked copy of the library to find. It is not part of the public interface. */
#include <string.h>

#include "process/second_copy.h"
#include "process/start.h"

CT_EXPORT ct_share_state comptrace_private_share_state;

struct ct_process *comptrace_private_share_state(const char *version, size_t sizes,
                                                 struct ct_thread **thread)
{
    ct_start();
    *thread = &ct_own_thread;
    return strcmp(version, COMPTRACE_VERSION) == 0 && sizes == CT_STATE_SIZES ? ct_process : NULL;
}
