/* Where a Linux distribution keeps its debug files. `root` is a sysroot, or empty. */
#ifndef CT_CLI_SYMBOLS_DISTRIBUTION_H
#define CT_CLI_SYMBOLS_DISTRIBUTION_H

/* Any of the strings may be NULL. */
struct ct_distribution {
    const char *id;              /* in os-release */
    const char *debuginfod_url;  /* its public server */
    const char *install_command; /* for debug packages */
    const char *package_suffix;  /* turns a package's name into that of its debug package */
    const char *repository;      /* that must be added first */
};

/* All its strings are NULL if the distribution is not known. */
struct ct_distribution ct_distribution_at(const char *root);

/* The Debian or RPM package that a file came with, to be freed. Or NULL. */
char *ct_package_of(const char *root, const char *path);

#endif
