/* The command's exit statuses, besides 0. */
#ifndef CT_CLI_SUPPORT_EXIT_STATUS_H
#define CT_CLI_SUPPORT_EXIT_STATUS_H

enum { CT_EXIT_FAILED_CHECK = 1, CT_EXIT_BAD_INPUT = 2 };

#endif
