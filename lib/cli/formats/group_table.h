/* The rows of ct_group_sites, as a text table or as JSON. */
#ifndef CT_CLI_FORMATS_GROUP_TABLE_H
#define CT_CLI_FORMATS_GROUP_TABLE_H

#include <stdio.h>

#include "cli/model/grouping.h"

void ct_print_groups_json(FILE *file, const struct ct_list *rows,
                          const struct ct_grouping *grouping);
/* Up to `limit` rows, or all if that is 0. */
void ct_print_groups_text(FILE *file, const struct ct_list *rows,
                          const struct ct_grouping *grouping, size_t limit);

#endif
