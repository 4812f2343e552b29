/* For the build and `make install`: make-run-folder FOLDER LIBRARY... */
#include <string.h>

#include "cli/launch/run_folder.h"
#include "cli/support/messages.h"

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++) {
        int error = ct_run_folder_add(argv[1], argv[i]);
        if (error)
            ct_fail("cannot make the entries for %s in %s: %s", argv[i], argv[1], strerror(-error));
    }
    return 0;
}
