/*
 * A call that was under way when we were switched on. No wrapper knows of it, so its inner calls
 * look like the host's, and only the stack tells them apart. See doc/hosts.md.
 */
#ifndef CT_CALL_EARLIER_CALL_H
#define CT_CALL_EARLIER_CALL_H

#include "call/call.h"

/* Only while the thread `may_be_in_earlier_call` and has no active one. */
bool ct_is_in_earlier_call(struct ct_call_origin origin, enum ct_codec codec);

/*
 * Whether a call of the function at this address goes through a wrapper while we are on. `caller`
 * is the file that made the call, or NULL if that is not known. Defined with the doors.
 */
bool ct_has_door(const struct ct_object *object, uintptr_t function, enum ct_codec codec,
                 const struct ct_object *caller);

#endif
