/*
 * The folder through which a library is preloaded. Every child inherits LD_PRELOAD, but only a
 * glibc program for our own machine can load us. So the path is FOLDER/${PLATFORM}/LIBRARY, which
 * each loader reads in its own way:
 *
 *   glibc, our machine   FOLDER/x86_64/LIBRARY        a link to the library
 *   glibc, another one   FOLDER/i686/LIBRARY          an empty library for that machine
 *   musl                 FOLDER/${PLATFORM}/LIBRARY   nothing, which musl passes over in silence
 *
 * A shell that expands the path again leaves FOLDER//LIBRARY. That is an empty library too, with
 * the real one as its DT_AUXILIARY, which glibc loads and musl ignores.
 *
 * $LIB would not do: "lib" is for 32-bit programs on some distributions and 64-bit ones on others.
 */
#ifndef CT_CLI_LAUNCH_RUN_FOLDER_H
#define CT_CLI_LAUNCH_RUN_FOLDER_H

/* Like mkdir, but anyone may read it whatever the umask, and it may exist. Returns 0 or -errno. */
int ct_make_public_folder(const char *path);

/*
 * Both take the folder that holds the library, and the library's file name. This one makes the
 * library's entries, and is safe while programs are using them. Returns 0 or -errno.
 */
int ct_run_folder_add(const char *parent, const char *library);
/* What to put in LD_PRELOAD, to be freed. NULL if the entries are not there. */
char *ct_run_folder_path(const char *parent, const char *library);

#endif
