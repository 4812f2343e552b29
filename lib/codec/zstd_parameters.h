/* zstd's parameters, as a recording keeps them. */
#ifndef CT_CODEC_ZSTD_PARAMETERS_H
#define CT_CODEC_ZSTD_PARAMETERS_H

#include "call/supplements.h"
#include "catalog/abi/zstd.h"

void ct_zstd_add_tuning(struct ct_parameter_list *list, const ZSTD_compressionParameters *tuning);
/* Those that were set in the context and may change its output. `ask` may be NULL. */
void ct_zstd_record_requested(struct ct_call *call, const ZSTD_CCtx *context,
                              __typeof__(&ZSTD_CCtx_getParameter) ask);
void ct_zstd_record_tuning(struct ct_call *call, const ZSTD_compressionParameters *tuning);

#endif
