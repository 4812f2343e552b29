/*
 * The dictionaries and parameters that a recording keeps beside its calls. Each is sent once, and
 * calls name it by a hash. What a context or a prepared dictionary was given is remembered under
 * its address, the `owner`. None of this may be called unless ct_is_being_recorded.
 */
#ifndef CT_CALL_SUPPLEMENTS_H
#define CT_CALL_SUPPLEMENTS_H

#include "call/full_path.h"

enum { CT_MAX_PARAMETERS = 32 };

/* Its count starts at 0. */
struct ct_parameter_list {
    size_t count;
    struct ct_parameter items[CT_MAX_PARAMETERS];
};

static CT_INLINE bool ct_is_being_recorded(void)
{
    return CT_UNLIKELY(ct_process->call_buffer.header);
}

void ct_add_parameter(struct ct_parameter_list *list, uint64_t key, uint64_t value);

static inline struct ct_parameters ct_parameters_in(const struct ct_parameter_list *list)
{
    return (struct ct_parameters){ list->items, list->count };
}

/* Its arguments are pairs in braces. */
#define CT_PARAMETERS(...)                                                                         \
    ((struct ct_parameters){ (const struct ct_parameter[]){ __VA_ARGS__ },                         \
                             sizeof((const struct ct_parameter[]){ __VA_ARGS__ }) /                \
                                 sizeof(struct ct_parameter) })
#define CT_NO_PARAMETERS ((struct ct_parameters){ 0 })

void ct_record_parameters(struct ct_call *call, struct ct_parameters parameters);
/* For a dictionary that is an argument of the call. */
void ct_record_dictionary(struct ct_call *call, struct ct_bytes dictionary);
/* Whatever the call has been given already is kept. */
void ct_record_remembered(struct ct_call *call, const void *owner);

void ct_remember_parameters(enum ct_codec codec, const void *owner,
                            struct ct_parameters parameters);
/* `how` says how it was loaded or prepared. */
void ct_remember_dictionary(enum ct_codec codec, const void *owner, struct ct_bytes dictionary,
                            struct ct_parameters how);
void ct_share_dictionary(enum ct_codec codec, const void *owner, const void *prepared);

/* For a codec's own use. A value that was never set, or has been lost, is 0. */
void ct_remember_value(enum ct_codec codec, const void *owner, unsigned key, uint64_t value);
uint64_t ct_remembered_value(enum ct_codec codec, const void *owner, unsigned key);

static CT_INLINE void ct_sample_with(struct ct_call *call, const void *owner)
{
    if (ct_is_being_recorded())
        ct_record_remembered(call, owner);
    ct_sample(call);
}

#endif
