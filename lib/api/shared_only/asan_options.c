/*
 * gcc's ASan aborts behind any preload unless it is told not to mind, and a child may have lost or
 * replaced the ASAN_OPTIONS that `run` gave it. This takes the place of the runtime's own empty
 * defaults. A program's definition comes before ours.
 */
#include "base/compiler.h"

CT_EXPORT const char *ct_asan_defaults(void) __asm__("__asan_default_options");

CT_UNSANITIZED const char *ct_asan_defaults(void)
{
    return "verify_asan_link_order=0";
}
