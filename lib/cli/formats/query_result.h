/* An SQL result as a table, CSV or JSON. */
#ifndef CT_CLI_FORMATS_QUERY_RESULT_H
#define CT_CLI_FORMATS_QUERY_RESULT_H

#include <stdio.h>

#include "cli/model/query_result.h"
#include "export/table.h"

enum ct_result_format { CT_AS_TABLE, CT_AS_CSV, CT_AS_JSON };

/* Starts zeroed, but for the first four. */
struct ct_result_printer {
    FILE *file;
    enum ct_result_format format;
    bool in_units; /* a table shows the columns *_ns, *_bytes and calls as the report does */
    struct ct_result_row heading; /* without cells if the SQL gave no result */
    size_t rows;
    char *alignment;
    struct ct_text_table table;
};

void ct_result_begin(struct ct_result_printer *printer);
/* The row has as many cells as the heading. */
void ct_result_add_row(struct ct_result_printer *printer, const struct ct_result_row *row);
void ct_result_end(struct ct_result_printer *printer);

#endif
