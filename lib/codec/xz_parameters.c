#include "codec/xz_parameters.h"

static void add_options(struct ct_parameter_list *list, const uint32_t *values, size_t count)
{
    for (size_t i = 0; values && i < count; i++)
        ct_add_parameter(list, CT_KEY_XZ_OPTION, values[i]);
}

/* Returns its preset dictionary, if it has one. Options that it does not use may be unset. */
static struct ct_bytes add_filter(struct ct_parameter_list *list, lzma_filter filter, bool decodes)
{
    enum { FOR_DECODERS = 4, FOR_ENCODERS = 8, FOR_DELTA = 2, FOR_BRANCHES = 1 };
    const lzma_options_lzma *lzma = filter.options;
    ct_add_parameter(list, CT_KEY_XZ_FILTER, filter.id);
    if (filter.id < LZMA_FILTER_LZMA2 || !lzma) {
        add_options(list, filter.options,
                    filter.id == LZMA_FILTER_DELTA ? FOR_DELTA : FOR_BRANCHES);
        return (struct ct_bytes){ 0 };
    }
    const uint32_t values[] = { lzma->dict_size,    lzma->lc,           lzma->lp,
                                lzma->pb,           lzma->mode,         lzma->nice_len,
                                lzma->mf,           lzma->depth,        lzma->ext_flags,
                                lzma->ext_size_low, lzma->ext_size_high };
    add_options(list, values,
                filter.id == LZMA_FILTER_LZMA1EXT ? CT_COUNT(values)
                : decodes                         ? FOR_DECODERS
                                                  : FOR_ENCODERS);
    return (struct ct_bytes){ lzma->preset_dict, lzma->preset_dict_size };
}

/* Returns the preset dictionary. */
static struct ct_bytes describe(struct ct_parameter_list *list, struct ct_xz_choice choice)
{
    struct ct_bytes dictionary = { 0 };
    if (choice.container)
        ct_add_parameter(list, CT_KEY_XZ_CONTAINER, choice.container);
    if (choice.block) {
        ct_add_parameter(list, CT_KEY_XZ_CHECK, choice.block->check);
        choice.filters = choice.block->filters;
    }
    if (choice.threaded) {
        ct_add_parameter(list, CT_KEY_XZ_BLOCK_SIZE, choice.threaded->block_size);
        choice.filters = choice.threaded->filters;
        choice.preset = choice.filters ? NULL : &choice.threaded->preset;
    }
    if (choice.preset)
        ct_add_parameter(list, CT_KEY_XZ_PRESET, *choice.preset);
    if (choice.options)
        dictionary =
            add_filter(list, (lzma_filter){ LZMA_FILTER_LZMA1, (void *)choice.options }, false);
    for (size_t i = 0;
         choice.filters && i < LZMA_FILTERS_MAX && choice.filters[i].id != LZMA_VLI_UNKNOWN; i++)
        dictionary = add_filter(list, choice.filters[i], choice.decodes);
    return dictionary;
}

void ct_xz_record(struct ct_call *call, struct ct_xz_choice choice)
{
    struct ct_parameter_list list = { 0 };
    ct_record_dictionary(call, describe(&list, choice));
    ct_record_parameters(call, ct_parameters_in(&list));
}

void ct_xz_remember(const lzma_stream *stream, struct ct_xz_choice choice)
{
    struct ct_parameter_list list = { 0 };
    ct_remember_dictionary(CT_XZ, stream->internal, describe(&list, choice), CT_NO_PARAMETERS);
    ct_remember_parameters(CT_XZ, stream->internal, ct_parameters_in(&list));
    ct_remember_value(CT_XZ, stream->internal, CT_KEY_XZ_CONTAINER, choice.container);
}

/* A replay follows it only in an .xz stream. */
void ct_xz_remember_update(const lzma_stream *stream, const lzma_filter *filters)
{
    if (ct_remembered_value(CT_XZ, stream->internal, CT_KEY_XZ_CONTAINER) == CT_XZ_STREAM)
        ct_xz_remember(stream, (struct ct_xz_choice){ .filters = filters });
}
