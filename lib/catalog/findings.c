#include "catalog/findings.h"

const struct ct_finding_info ct_finding_kinds[CT_FINDING_KINDS] = {
    [CT_ALREADY_COMPRESSED] = { .name = "already-compressed",
                                .evidence = " and shrank by under 10%.",
                                .advice = "Store or send such data as it is: check its type or its "
                                          "first bytes before compressing." },
    [CT_INCOMPRESSIBLE] = { .name = "incompressible",
                            .evidence = " that looks random and shrank by under 10%.",
                            .advice = "Skip this data if it is encrypted or compressed, or try a "
                                      "few KB first and stop if they do not shrink." },
    [CT_FAILED_CALLS] = { .name = "failed-calls",
                          .evidence = " that failed",
                          .advice = "Make the output buffer large enough for the first try, and "
                                    "check the input that the codec refuses." },
    [CT_TINY_INPUTS] = { .name = "tiny-inputs",
                         .is_upper_bound = true,
                         .counts_frames = true,
                         .least_count = 100,
                         .evidence = " had 512 bytes or fewer, and a ratio under 1.5.",
                         .advice = "Batch these inputs into larger frames, use a trained "
                                   "dictionary, or leave them uncompressed." },
    [CT_CONTEXT_CHURN] = { .name = "context-churn",
                           .is_upper_bound = true,
                           .counts_frames = true,
                           .least_count = 50,
                           .evidence = " had 8 KiB or less, and a context of their own." },
    [CT_REPEATED_INPUT] = { .name = "repeated-input",
                            .counts_frames = true,
                            .least_count = 8,
                            .evidence = " had been compressed before, to the same bytes.",
                            .advice = "Compress it once, and keep the result." },
    [CT_COSTLY_LEVEL] = { .name = "costly-level", .is_upper_bound = true },
};
