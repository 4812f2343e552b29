/* Before 2.34 these are in libdl. If the host has none, it is loaded when we first need it. */
#include <dlfcn.h>
#include <stddef.h>

#include "loader/glibc.h"
#include "loader/old_glibc/wrap.h"

CT_WRAP(dlsym);
CT_WRAP(dlinfo);
CT_WRAP(dlerror);

static void *libdl_function(const char *name)
{
    static const char file[] = "libdl.so.2";
    /* How libc itself loads its name services. Our reference keeps a plugin's libdl there too. */
    void *(*open_library)(const char *, int) =
        (void *(*)(const char *, int))ct_glibc_function(file, "__libc_dlopen_mode");
    return open_library && open_library(file, RTLD_NOW) ? (void *)ct_glibc_function(file, name)
                                                        : NULL;
}

void *ct_wrap_dlsym(void *handle, const char *name)
{
    if (ct_real_dlsym)
        return ct_real_dlsym(handle, name);
    /* Our libdl is not in the default scope. */
    void *found = handle == RTLD_DEFAULT ? libdl_function(name) : NULL;
    __typeof__(dlsym) *late = (__typeof__(dlsym) *)libdl_function("dlsym");
    return found || !late ? found : late(handle, name);
}

int ct_wrap_dlinfo(void *handle, int request, void *result)
{
    __typeof__(dlinfo) *found =
        ct_real_dlinfo ? ct_real_dlinfo : (__typeof__(dlinfo) *)libdl_function("dlinfo");
    return found ? found(handle, request, result) : -1;
}

char *ct_wrap_dlerror(void)
{
    __typeof__(dlerror) *found =
        ct_real_dlerror ? ct_real_dlerror : (__typeof__(dlerror) *)libdl_function("dlerror");
    return found ? found() : NULL;
}
