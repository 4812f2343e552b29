/* A captured stack in the form that a site's key holds: see ct_frame_pack. */
#ifndef CT_CALL_SITE_STACK_H
#define CT_CALL_SITE_STACK_H

#include "profile/layout.h"
#include "stack/backtrace.h"

/*
 * Both turn addresses into modules and offsets in place, so that the host's stack need not hold a
 * second array, and give the hash of the modules. The depth may change.
 */
void ct_locate_frames(struct ct_profile *profile, struct ct_stack *stack,
                      struct ct_site_head *head);
/* False, with the stack as it was, unless one of the process's `languages` made the call. */
bool ct_locate_with_language(struct ct_profile *profile, struct ct_stack *stack,
                             uint64_t *modules_hash);

#endif
