/* A row of an SQL result, as plain data. */
#ifndef CT_CLI_MODEL_QUERY_RESULT_H
#define CT_CLI_MODEL_QUERY_RESULT_H

#include <stddef.h>

enum ct_cell_type { CT_NULL_CELL, CT_TEXT_CELL, CT_NUMBER_CELL, CT_BOOLEAN_CELL };

struct ct_cell {
    enum ct_cell_type type;
    const char *text; /* a number's too, so that it keeps all its digits */
};

struct ct_result_row {
    const struct ct_cell *cells;
    size_t count;
};

#endif
