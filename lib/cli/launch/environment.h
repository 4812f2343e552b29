/* What a command needs in order to be profiled: a live file, the library, and its environment. */
#ifndef CT_CLI_LAUNCH_ENVIRONMENT_H
#define CT_CLI_LAUNCH_ENVIRONMENT_H

#include "cli/symbols/debug_files.h"
#include "config/options.h"
#include "profile/call_buffer.h"
#include "profile/layout.h"

struct ct_launch {
    struct ct_profile profile;
    char *live_path;
    char *live_folder; /* NULL if the user named the live file */
    struct ct_call_buffer call_buffer;
    int call_buffer_fd, call_socket; /* open if the buffer has a header, and the socket a path */
    char *call_socket_path, *call_socket_folder;
    const char *note; /* for the profile, or NULL */
};

/* Reads the option's variable, unless a flag has set it. False if it printed an error. */
bool ct_launch_inherit_option(struct ct_config *config, enum ct_option option);

/* Makes the library, and our own look at a program, search these folders for debug files too. */
void ct_launch_add_debug_folders(const struct ct_search_paths *paths);

/* Sets our own environment for the command to inherit. False if it printed an error. */
bool ct_launch_prepare(struct ct_launch *launch, const struct ct_config *config);

/* Only the part of that which makes or opens the live file, for a zeroed `launch`. */
bool ct_launch_prepare_live_file(struct ct_launch *launch, const struct ct_config *config);

/* After that, adds the buffer through which calls are recorded. */
bool ct_launch_add_call_buffer(struct ct_launch *launch, uint64_t size);

/* Removes what ct_launch_prepare made, even after it failed. */
void ct_launch_clean_up(struct ct_launch *launch, bool keep_live_file);

#endif
