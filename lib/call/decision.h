/* Whether a call is a sample, and with what weight. See doc/sampling.md. */
#ifndef CT_CALL_DECISION_H
#define CT_CALL_DECISION_H

#include "call/call.h"

/* Decides what can be decided before the call, and starts its stopwatch if it is to be timed. */
void ct_decide_on_entry(struct ct_thread *thread, struct ct_measurement *measurement,
                        const struct ct_call_facts *facts, bool is_small);
/* Once the call's figures and evidence are filled in. */
bool ct_decide_on_return(struct ct_thread *thread, struct ct_call *call);
void ct_sample_for_certain(struct ct_measurement *measurement);

/*
 * After a small input gave a large output: the thread times its next decompressions. It does so for
 * longer the larger that was, since the cost of timing is then small beside such calls.
 */
static CT_INLINE void ct_distrust_small_inputs(struct ct_thread *thread, uint64_t output)
{
    enum { MOST_CALLS = 1 << 15 };
    if (thread->mode != CT_MODE_COST)
        return;
    thread->distrusted_calls = (uint16_t)CT_MIN(output / CT_BYTES_IN_COST, MOST_CALLS);
    thread->fast_path = 0;
}

static CT_INLINE bool ct_expanded_greatly(uint64_t input, uint64_t output)
{
    enum { USUAL_RATIO = 16, SLACK = 16 << 10 };
    return CT_UNLIKELY(output > SLACK) && output - SLACK > USUAL_RATIO * input;
}

/* Charges the sample's time to the `overhead` budget. Does floating-point arithmetic. */
void ct_charge_sample(struct ct_thread *thread, const struct ct_call *call, double weight);

#endif
