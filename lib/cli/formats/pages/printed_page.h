/* A page whose text and data come from functions that print to a FILE. */
#ifndef CT_CLI_FORMATS_PAGES_PRINTED_PAGE_H
#define CT_CLI_FORMATS_PAGES_PRINTED_PAGE_H

#include "cli/support/json_writer.h"

/* As struct ct_page. */
struct ct_printed_page {
    const char *html, *data_id;
    void (*print_text)(FILE *file, const void *content);
    void (*put_data)(struct ct_json_writer *json, const void *content); /* into an open object */
};

void ct_print_page(FILE *file, const struct ct_printed_page *page, const void *content);
/* Its JSON alone. */
void ct_print_page_data(FILE *file, const struct ct_printed_page *page, const void *content);

#endif
