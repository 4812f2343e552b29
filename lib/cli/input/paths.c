#include "cli/input/paths.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/input/live_files.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"

struct walk {
    ct_input_visitor *visit;
    void *context;
    struct stat own_output;
    struct ct_input_counts counts;
};

static void count_file(struct walk *walk, bool used)
{
    ++*(used ? &walk->counts.used : &walk->counts.skipped);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void visit_tree(struct walk *walk, char *root)
{
    FTS *tree = fts_open((char *[]){ root, NULL }, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree)
        count_file(walk, ct_error("%s: %s", root, strerror(errno)));
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        const struct stat *status = entry->fts_statp;
        bool is_inside = entry->fts_level > 0, has_status = entry->fts_info != FTS_NS;
        if (is_inside && (*entry->fts_name == '.' || ct_is_successor_among(entry->fts_path, NULL) ||
                          (has_status && status->st_dev == walk->own_output.st_dev &&
                           status->st_ino == walk->own_output.st_ino)))
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_errno)
            count_file(walk, ct_error("%s: %s", entry->fts_path, strerror(entry->fts_errno)));
        else if (entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE ||
                 (entry->fts_info == FTS_DEFAULT && !is_inside))
            count_file(walk, walk->visit(walk->context, entry->fts_path));
    }
    if (tree)
        fts_close(tree);
}

static void visit_stdin_list(struct walk *walk)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct ct_arena arena = { 0 };
    struct ct_list paths = { 0 };
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        char *path = line + (strncmp(line, byte_order_mark, 3) == 0 ? 3 : 0);
        path[strcspn(path, "\r\n")] = '\0';
        if (*path == '{' && access(path, F_OK) != 0)
            ct_fail("standard input holds a profile, where a list of paths was expected");
        if (path[strspn(path, " \t")])
            ct_append(&arena, &paths, ct_copy_string(&arena, path));
    }
    free(line);
    ct_append(&arena, &paths, NULL);
    for (size_t i = 0; paths.items[i]; i++)
        if (!ct_is_successor_among(paths.items[i], (char *const *)paths.items))
            visit_tree(walk, paths.items[i]);
    ct_arena_free(&arena);
}

struct ct_input_counts ct_visit_inputs(char *const *paths, const char *own_output,
                                       ct_input_visitor *visit, void *context)
{
    struct walk walk = { .visit = visit, .context = context };
    if (own_output)
        stat(own_output, &walk.own_output);
    if (!*paths && !isatty(STDIN_FILENO))
        visit_stdin_list(&walk);
    for (char *const *path = paths; *path; path++) {
        if (strcmp(*path, "-") == 0)
            visit_stdin_list(&walk);
        else if (!ct_is_successor_among(*path, paths))
            visit_tree(&walk, *path);
    }
    if (!walk.counts.used)
        ct_fail(walk.counts.skipped ? "no profile could be read" : "no profile was given");
    if (walk.counts.skipped)
        ct_error("skipped %zu of %zu files", walk.counts.skipped,
                 walk.counts.used + walk.counts.skipped);
    return walk.counts;
}
