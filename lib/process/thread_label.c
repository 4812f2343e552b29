#include "process/thread_label.h"

#include <string.h>

#include "process/seccomp.h"

/* The threads of a pool differ in a number at the end: "flush-12" becomes "flush-*". */
static size_t fold_number(char *name)
{
    size_t length = strlen(name), stem = length;
    while (stem && name[stem - 1] >= '0' && name[stem - 1] <= '9')
        stem--;
    if (stem < length)
        name[stem++] = '*';
    name[stem] = '\0';
    return stem;
}

void ct_add_thread_label(struct ct_labels *labels)
{
    static const char key[] = CT_THREAD_LABEL;
    char label[sizeof key + CT_THREAD_NAME_SIZE] = CT_THREAD_LABEL;
    char *place = labels->bytes, *end = place + labels->size;
    while (place < end && strcmp(place, key) < 0) {
        place += strlen(place) + 1;
        place += strlen(place) + 1;
    }
    if ((place < end && strcmp(place, key) == 0) || !ct_thread_name(label + sizeof key))
        return;
    size_t size = sizeof key + fold_number(label + sizeof key) + 1;
    if (labels->size + size > sizeof labels->bytes)
        return;
    memmove(place + size, place, (size_t)(end - place));
    memcpy(place, label, size);
    labels->size += size;
}
