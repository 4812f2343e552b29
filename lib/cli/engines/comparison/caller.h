/* A site's caller, in the terms by which `diff` finds it again in another run. */
#ifndef CT_CLI_ENGINES_COMPARISON_CALLER_H
#define CT_CLI_ENGINES_COMPARISON_CALLER_H

#include "cli/model/comparison.h"

/* Starts zeroed, but for the arena. */
struct ct_callers {
    struct ct_arena *arena;
    struct ct_table by_key, strings;
};

/*
 * Sites with one program, labels and functions of the user's get the same pointer. Nothing in those
 * changes with a new build, deploy or runtime: they have no lines, clone suffixes, versions or
 * folder of installation. Only where stripped code leaves no other way are sites told apart by
 * offsets.
 */
const struct ct_caller *ct_caller_of(struct ct_callers *callers, const struct comptrace_site *site);

/* A hash of the builds and offsets in the stack. It is the same with names as without. */
uint64_t ct_stack_address(const struct comptrace_site *site);

#endif
