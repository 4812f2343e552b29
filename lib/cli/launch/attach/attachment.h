/* One process that `comptrace attach` profiles. Whatever fails leaves its cause in the host. */
#ifndef CT_CLI_LAUNCH_ATTACH_ATTACHMENT_H
#define CT_CLI_LAUNCH_ATTACH_ATTACHMENT_H

#include <sys/stat.h>

#include "cli/launch/attach/library_file.h"
#include "cli/launch/attach/objects.h"
#include "config/options.h"
#include "profile/layout.h"

struct ct_attach_settings {
    const struct ct_config *config;
    struct ct_library_file library;
    bool trusts_seccomp;
};

struct ct_attachment {
    const struct ct_attach_settings *settings;
    struct ct_host host;
    struct ct_runtime runtime;
    struct ct_library_copy copy;
    /* If it was started with comptrace, where its profile is. It is then only read. */
    struct ct_range own_profile;
    /* Otherwise: */
    uintptr_t agent;
    ct_word *lease;
    struct ct_profile profile; /* unless the settings name a live file */
};

#endif
