#include "process/thread_label.h"

#include <string.h>

#include "process/seccomp.h"

/* The place in the sorted labels where the key is, or belongs. */
static char *place_for(struct ct_labels *labels, const char *key)
{
    char *place = labels->bytes;
    while (place < labels->bytes + labels->size && strcmp(place, key) < 0) {
        place += strlen(place) + 1;
        place += strlen(place) + 1;
    }
    return place;
}

bool ct_add_thread_label(struct ct_labels *labels)
{
    char label[sizeof CT_THREAD_LABEL + CT_THREAD_NAME_SIZE] = CT_THREAD_LABEL;
    char *name = label + sizeof CT_THREAD_LABEL;
    char *place = place_for(labels, label), *end = labels->bytes + labels->size;
    if (place < end && strcmp(place, label) == 0)
        return true;
    if (!ct_thread_name(name))
        return false;
    /* A thread that nobody named has the program's name, and the 3 of python3 counts nothing. */
    if (strncmp(name, ct_process->program, CT_THREAD_NAME_SIZE - 1) != 0)
        ct_fold_thread_name(name);
    size_t size = sizeof CT_THREAD_LABEL + strlen(name) + 1;
    if (labels->size + size > sizeof labels->bytes)
        return false;
    memmove(place + size, place, (size_t)(end - place));
    memcpy(place, label, size);
    labels->size += size;
    return true;
}
