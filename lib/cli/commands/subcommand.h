/* Each commands/NAME.c defines `ct_NAME_subcommand`, and main.c lists the names. */
#ifndef CT_CLI_COMMANDS_SUBCOMMAND_H
#define CT_CLI_COMMANDS_SUBCOMMAND_H

struct ct_subcommand {
    const char *name;
    /* One line, for `comptrace --help` and the manual page's title. */
    const char *purpose;
    /* Gets the subcommand's name as argv[0], and returns the exit status. */
    int (*main)(int argc, char **argv);
};

#endif
