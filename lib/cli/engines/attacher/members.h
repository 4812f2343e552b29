/* The processes of one `comptrace attach`: choosing them, and following their CPU time. */
#ifndef CT_CLI_ENGINES_ATTACHER_MEMBERS_H
#define CT_CLI_ENGINES_ATTACHER_MEMBERS_H

#include "cli/engines/attacher/job.h"
#include "cli/launch/attach/attachment.h"
#include "snapshot/snapshot.h"

struct ct_cpu_reading {
    uint64_t own_ns, children_ns;
};

struct ct_member {
    struct ct_attachment attachment;
    bool is_named;  /* on the command line */
    bool is_on;     /* it has been switched on, or is being read */
    bool has_ended; /* or started another program */
    struct ct_cpu_reading first_cpu, last_cpu;
    comptrace_snapshot *first_reading, *last_reading; /* of a profile of its own */
};

struct ct_members {
    struct ct_arena arena;
    struct ct_list all;   /* struct ct_member */
    struct ct_list notes; /* for the profile */
};

/* Checks each. False, after an error, if one that is named is refused. Free them in any case. */
bool ct_choose_members(struct ct_members *members, const struct ct_attach_job *job,
                       const struct ct_attach_settings *settings);
void ct_members_free(struct ct_members *members);

/* For one that has failed: an error and false if it is named, and otherwise a note. */
bool ct_leave_out(struct ct_members *members, struct ct_member *member);
__attribute__((format(printf, 4, 5))) void ct_note_on_member(struct ct_members *members,
                                                             const char *start,
                                                             const struct ct_member *member,
                                                             const char *format, ...);

void ct_read_member_cpu(struct ct_member *member);
/* Between their first and last readings, with that of the workers that they forked since `unix_ns`.
 */
uint64_t ct_members_cpu_ns(const struct ct_members *members, uint64_t unix_ns);

#endif
