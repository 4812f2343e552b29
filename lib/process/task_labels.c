#include "process/task_labels.h"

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

static bool has_label(struct ct_labels *labels, const char *key)
{
    const char *place = place_for(labels, key);
    return place < labels->bytes + labels->size && strcmp(place, key) == 0;
}

static bool insert(struct ct_labels *labels, const char *key, const char *value)
{
    char *place = place_for(labels, key), *end = labels->bytes + labels->size;
    size_t key_size = strlen(key) + 1, value_size = strlen(value) + 1;
    if (labels->size + key_size + value_size > sizeof labels->bytes)
        return false;
    memmove(place + key_size + value_size, place, (size_t)(end - place));
    memcpy(place, key, key_size);
    memcpy(place + key_size, value, value_size);
    labels->size += key_size + value_size;
    return true;
}

bool ct_add_thread_label(struct ct_labels *labels)
{
    char name[CT_THREAD_NAME_SIZE] = "";
    if (has_label(labels, CT_THREAD_LABEL))
        return true;
    if (!ct_thread_name(name))
        return false;
    /* A thread that nobody named has the program's name, and the 3 of python3 counts nothing. */
    if (strncmp(name, ct_process->program, CT_THREAD_NAME_SIZE - 1) != 0)
        ct_fold_thread_name(name);
    return insert(labels, CT_THREAD_LABEL, name);
}

bool ct_add_pid_label(struct ct_labels *labels)
{
    char pid[sizeof "4294967295"];
    struct ct_text text = ct_text_over(pid, sizeof pid);
    ct_text_add_number(&text, (uint32_t)ct_process->pid);
    return has_label(labels, CT_PID_LABEL) || insert(labels, CT_PID_LABEL, pid);
}
