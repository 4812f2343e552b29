/*
 * The path that every counted call takes, whatever its codec:
 *
 *     if (!ct_enter(entry, facts))
 *         return real(...);
 *     result = real(...);
 *     if (ct_leave(entry, outcome)) {
 *         call->settings = ...;
 *         ct_sample(call);
 *     }
 *
 * It takes no lock, allocates nothing and leaves errno alone, so it is safe wherever the codec is.
 * This is the full path: ct_enter and ct_leave, in fast_path.h, try a shorter one first.
 */
#ifndef CT_CALL_FULL_PATH_H
#define CT_CALL_FULL_PATH_H

#include "call/call.h"

/* False if the call is nested in a counted one, or is not to be counted for another reason. */
bool ct_enter_full_path(struct ct_call *call, const struct ct_call_facts *facts);
/* Adds the call's figures to the totals, and returns whether it is to be a sample. */
bool ct_leave_full_path(struct ct_call *call);
void ct_sample(struct ct_call *call);
/* ct_leave and ct_finish, on the full path. */
bool ct_leave_frame(struct ct_call *call, struct ct_outcome outcome);
void ct_finish_frame(struct ct_call *call, struct ct_outcome outcome, struct ct_settings settings);

/* Stops the call's stopwatch. Gives zeros for a call that is not timed. */
struct ct_duration ct_call_time(struct ct_call *call);
/* Around the host's own work inside a call, as in a callback. */
void ct_pause(struct ct_measurement *measurement);
void ct_resume(struct ct_measurement *measurement);

/* Fills in the figures and the evidence. */
void ct_describe_frame(struct ct_call *call, const struct ct_outcome *outcome,
                       struct ct_duration time);

/* The same without nesting, for calls that do not pass through a wrapper. */
bool ct_begin(struct ct_measurement *measurement, unsigned codec,
              enum comptrace_direction direction, uintptr_t stack_pointer);
bool ct_end(struct ct_call *call);

/* Records a job of one of the codec's own threads, which `watch` has timed. It is not a call. */
void ct_sample_worker(struct ct_call *call, struct ct_profile *profile, enum ct_codec codec,
                      struct ct_stopwatch *watch);

/* The profile, if calls of this codec made from this frame are to be counted. */
struct ct_profile *ct_counting_profile(unsigned codec, uintptr_t stack_pointer);

#endif
