#include "cli/formats/recording/losses.h"

#include "base/compiler.h"
#include "cli/support/figures.h"
#include "cli/support/print.h"

struct ct_loss_sentences ct_describe_losses(const struct ct_losses *losses, bool is_cut_off)
{
    const struct {
        uint64_t count;
        const char *what;
    } causes[] = {
        { losses->buffer_full, "Calls dropped because the buffer was full, or their process died "
                               "(try --lossless, or a larger --buffer)" },
        { losses->too_large, "Calls dropped because they were larger than half the buffer (try "
                             "--lossless), or than 1 GiB" },
        { losses->over_max_size, "Calls not kept because of --max-size" },
        { losses->not_chosen, "Calls not chosen by --sample" },
        { losses->frames_with_gaps, "Streams that are marked as having a gap" },
    };
    _Static_assert(CT_COUNT(causes) + 1 == CT_LOSS_SENTENCES, "one for each, and one for a cut");
    struct ct_loss_sentences sentences = { 0 };
    for (size_t i = 0; i < CT_COUNT(causes); i++)
        if (causes[i].count)
            snprintf(sentences.text[sentences.count++], CT_LOSS_SENTENCE_SIZE, "%s: %s.",
                     causes[i].what, CT_NUMBER(causes[i].count));
    if (is_cut_off)
        snprintf(sentences.text[sentences.count++], CT_LOSS_SENTENCE_SIZE,
                 "The recording was cut off. It is used up to its last whole record.");
    return sentences;
}

void ct_print_losses(FILE *file, const struct ct_losses *losses, bool is_cut_off)
{
    struct ct_loss_sentences sentences = ct_describe_losses(losses, is_cut_off);
    for (size_t i = 0; i < sentences.count; i++)
        ct_print_paragraph(file, 0, "%s", sentences.text[i]);
}
