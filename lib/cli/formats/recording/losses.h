/* Telling the user what a recording lacks. */
#ifndef CT_CLI_FORMATS_RECORDING_LOSSES_H
#define CT_CLI_FORMATS_RECORDING_LOSSES_H

#include <stdbool.h>
#include <stdio.h>

#include "cli/model/losses.h"

enum { CT_LOSS_SENTENCES = 6, CT_LOSS_SENTENCE_SIZE = 200 };

struct ct_loss_sentences {
    size_t count;
    char text[CT_LOSS_SENTENCES][CT_LOSS_SENTENCE_SIZE];
};

/* A sentence for each kind of loss that occurred. */
struct ct_loss_sentences ct_describe_losses(const struct ct_losses *losses, bool is_cut_off);
void ct_print_losses(FILE *file, const struct ct_losses *losses, bool is_cut_off);

#endif
