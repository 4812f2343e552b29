/* Frames as the live and advice pages name them. */
#ifndef CT_CLI_FORMATS_PAGES_PAGE_FRAMES_H
#define CT_CLI_FORMATS_PAGES_PAGE_FRAMES_H

#include "cli/support/json_writer.h"
#include "snapshot/places.h"

struct ct_page_frame {
    char name[512];  /* short, or else its address */
    char place[256]; /* its file and line, or empty */
};

/* Both are empty if `frame` is NULL. */
struct ct_page_frame ct_page_frame(const struct ct_places *places,
                                   const struct comptrace_frame *frame);

/* Adds "via", from the codec to the title, and "stack", from there outwards: see site_stack.js. */
void ct_json_page_stack(struct ct_json_writer *json, const struct ct_places *places,
                        const struct comptrace_site *site);

#endif
