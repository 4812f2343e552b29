/* A sample of a site's payloads. */
#ifndef CT_CLI_ENGINES_ADVICE_PIECES_H
#define CT_CLI_ENGINES_ADVICE_PIECES_H

#include "cli/engines/advice/survey.h"

/* A frame, or a part of a long one. */
struct ct_piece {
    struct ct_buffer bytes,
        flushes; /* the second holds a size_t for each place where the frame was flushed */
    double weight;
};

/* In random order. They are in the arena, but their buffers are to be freed. */
struct ct_list ct_gather_pieces(struct ct_survey *survey, const struct ct_source *source,
                                size_t piece_size);

#endif
