/* What `comptrace doctor` prints. */
#ifndef CT_CLI_ENGINES_DIAGNOSIS_DIAGNOSIS_TEXT_H
#define CT_CLI_ENGINES_DIAGNOSIS_DIAGNOSIS_TEXT_H

#include "cli/launch/target.h"

/* Prints the target's codecs and what to do about each. Returns whether any can be seen. */
bool ct_print_diagnosis(struct ct_target *target);

#endif
