/* What `comptrace attach` calls, on a thread that it has borrowed. It is found through a note. */
#include <errno.h>
#include <string.h>

#include "base/os.h"
#include "base/syscall.h"
#include "codec/late_imports.h"
#include "codec/loaded_objects.h"
#include "process/attachment.h"
#include "process/start.h"

static int patch_and_switch_on(const struct ct_patch *patches, size_t count, void *context)
{
    struct ct_attach_request *request = context;
    request->patches = (uintptr_t)patches;
    request->patch_count = count;
    if (count)
        ct_pause_for_command(request, CT_PATCHES_ARE_LISTED);
    for (size_t i = 0; i < count; i++)
        if (memcmp((const void *)patches[i].address, patches[i].bytes, patches[i].size) != 0)
            return -ECANCELED;
    return ct_attachment_end(true);
}

static int attach(struct ct_attach_request *request)
{
    /* A thread may still be at work for a command that was killed. */
    static _Atomic pid_t busy_process;
    pid_t self = (pid_t)CT_SYSCALL(SYS_getpid, 0);
    if (strcmp(request->version, COMPTRACE_VERSION) != 0 || request->size != sizeof *request)
        return -EPROTO;
    if (atomic_exchange(&busy_process, self) == self)
        return -EBUSY;
    struct ct_host_state host_state = ct_host_state_save();
    int error = ct_attachment_begin(request);
    if (!error) {
        /* The command has read the filters that there are now, or the user vouches for them. */
        atomic_store(&ct_process->installed_filters, 0);
        ct_process->sees_new_filters = ct_late_imports_show_filters();
        ct_process->may_have_unseen_filter = !ct_process->sees_new_filters;
        error = ct_patch_running_process(request->debug_folders, patch_and_switch_on, request);
        if (error)
            ct_attachment_end(false);
    }
    ct_host_state_restore(host_state);
    atomic_store(&busy_process, 0);
    return error;
}

__attribute__((constructor)) static void on_load(void)
{
    ct_start();
    if (ct_process == &ct_own_process && ct_is_loaded_by_attach())
        ct_own_process.attach = attach;
}
