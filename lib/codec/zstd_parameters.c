#include "codec/zstd_parameters.h"

void ct_zstd_add_tuning(struct ct_parameter_list *list, const ZSTD_compressionParameters *tuning)
{
    ct_add_parameter(list, ZSTD_c_windowLog, tuning->windowLog);
    ct_add_parameter(list, ZSTD_c_hashLog, tuning->hashLog);
    ct_add_parameter(list, ZSTD_c_chainLog, tuning->chainLog);
    ct_add_parameter(list, ZSTD_c_searchLog, tuning->searchLog);
    ct_add_parameter(list, ZSTD_c_minMatch, tuning->minMatch);
    ct_add_parameter(list, ZSTD_c_targetLength, tuning->targetLength);
    ct_add_parameter(list, ZSTD_c_strategy, tuning->strategy);
}

void ct_zstd_record_tuning(struct ct_call *call, const ZSTD_compressionParameters *tuning)
{
    struct ct_parameter_list list = { 0 };
    ct_zstd_add_tuning(&list, tuning);
    ct_record_parameters(call, ct_parameters_in(&list));
}

void ct_zstd_record_requested(struct ct_call *call, const ZSTD_CCtx *context,
                              __typeof__(&ZSTD_CCtx_getParameter) ask)
{
    /* Left out are the workers, and those about the caller's buffers and its own sequences. */
    static const struct {
        uint16_t first, last;
    } keys[] = { { 10, 10 },     { 100, 107 },   { 130, 130 },  { 160, 164 },
                 { 200, 202 },   { 401, 402 },   { 500, 500 },  { 1000, 1005 },
                 { 1010, 1012 }, { 1015, 1015 }, { 1017, 1017 } };
    struct ct_parameter_list list = { 0 };
    for (size_t i = 0; ask && i < CT_COUNT(keys); i++) {
        for (unsigned key = keys[i].first; key <= keys[i].last; key++) {
            int value;
            bool is_on_by_default = key == ZSTD_c_contentSizeFlag || key == ZSTD_c_dictIDFlag;
            if (ask(context, (ZSTD_cParameter)key, &value) == 0 && (value || is_on_by_default))
                ct_add_parameter(&list, key, (uint64_t)value);
        }
    }
    ct_record_parameters(call, ct_parameters_in(&list));
}
