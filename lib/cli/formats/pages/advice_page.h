/* The advice as a web page, with a plot of ratio against speed for each site. */
#ifndef CT_CLI_FORMATS_PAGES_ADVICE_PAGE_H
#define CT_CLI_FORMATS_PAGES_ADVICE_PAGE_H

#include <stdio.h>

#include "cli/model/advice.h"

void ct_print_advice_page(FILE *file, const struct ct_advice *advice);

#endif
