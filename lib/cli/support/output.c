#include "cli/support/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/os.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/strings.h"

FILE *ct_output_begin(struct ct_output *output)
{
    return output->file = ct_check_alloc(open_memstream(&output->bytes, &output->size));
}

bool ct_output_finish(struct ct_output *output, const char *path)
{
    if (fclose(output->file) != 0)
        ct_out_of_memory();
    struct ct_file file;
    int error = path ? ct_file_begin(&file, path)
                     : ct_write_all(STDOUT_FILENO, output->bytes, output->size);
    if (path && !error)
        error = ct_file_finish(&file, ct_file_write(&file, output->bytes, output->size));
    free(output->bytes);
    return ct_check_write(error, path);
}

bool ct_check_write(int error, const char *path)
{
    /* A reader such as `head` may have seen enough. */
    return !error || error == -EPIPE ||
           ct_error("cannot write %s: %s", path ? path : "the output", strerror(-error));
}

void ct_make_folder(const char *path)
{
    char *inside = ct_asprintf("%s/.", path);
    for (char *slash = inside; *path && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(inside, 0777) != 0 && errno != EEXIST)
            ct_fail("cannot make the folder %s: %s", inside, strerror(errno));
        *slash = '/';
    }
    if (access(*path ? inside : path, W_OK) != 0)
        ct_fail("cannot write in %s: %s", path, strerror(errno));
    free(inside);
}
