/* What a frame is called in text. */
#ifndef CT_EXPORT_FRAME_TEXT_H
#define CT_EXPORT_FRAME_TEXT_H

#include "base/text.h"
#include "snapshot/places.h"

/* Adds "libz.so.1+0x1a2b". */
void ct_frame_address(struct ct_text *text, const struct comptrace_frame *frame);

/* Adds its function, as "run (a/job.py)" if that has namesakes, or else its address. */
void ct_frame_label(struct ct_text *text, const struct ct_places *places,
                    const struct comptrace_frame *frame);

/* Adds "a/util.c:12" for a frame that has a file. A path over `room` bytes loses its middle. */
void ct_frame_place(struct ct_text *text, const struct ct_places *places,
                    const struct comptrace_frame *frame, size_t room);
/* Adds " (a/util.c:12)", or nothing for a frame without a file. */
void ct_frame_place_after_name(struct ct_text *text, const struct ct_places *places,
                               const struct comptrace_frame *frame, size_t room);

#endif
