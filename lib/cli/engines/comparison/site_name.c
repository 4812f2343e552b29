#include "cli/engines/comparison/site_name.h"

#include "base/text.h"
#include "snapshot/places.h"
#include "snapshot/title.h"

static void add_text(struct ct_buffer *buffer, const char *first, const char *second)
{
    ct_buffer_add(buffer, first, strlen(first));
    ct_buffer_add(buffer, second, strlen(second));
}

/* A Java method's name has its package. A Python function's does not even have its module. */
static bool is_named_by_file(const struct comptrace_frame *frame)
{
    return frame->file && frame->language && strcmp(frame->language, "java") != 0;
}

/* The file of the user's outermost Python frame, beside which the others are likely installed. */
static const char *main_script(const struct comptrace_site *site)
{
    for (size_t depth = site->depth; depth-- > 0;)
        if (is_named_by_file(site->stack[depth]) &&
            ct_frame_role(site->stack[depth]) == CT_ROLE_USER)
            return site->stack[depth]->file;
    return "";
}

static const char *lasting_path(const char *path, const char *script)
{
    static const char packages[] = "-packages/";
    const char *installed = strstr(path, packages), *least = ct_least_path(path);
    size_t folder_size = (size_t)(ct_base_name(script) - script);
    if (installed)
        return installed + strlen(packages);
    return folder_size > 1 && strncmp(path, script, folder_size) == 0 ? path + folder_size : least;
}

static void add_frame(struct ct_buffer *text, const struct comptrace_frame *frame,
                      const char *script)
{
    const char *name = frame->function ? frame->function
                       : frame->module ? ct_base_name(frame->module->path)
                                       : "[unknown]";
    const char *end = strstr(name, frame->function ? " [clone " : ".so");
    bool may_have_clone_suffix = frame->function && !frame->language && !strchr(name, '(');
    ct_buffer_add(text, name,
                  end                     ? (size_t)(end - name)
                  : may_have_clone_suffix ? strcspn(name, ".")
                                          : strlen(name));
    if (is_named_by_file(frame)) {
        add_text(text, " (", lasting_path(frame->file, script));
        add_text(text, "", ")");
    }
}

void ct_name_site(struct ct_buffer *text, const struct comptrace_site *site)
{
    add_text(text, "", site->flags & COMPTRACE_OVERFLOW ? "(table full)" : site->program);
    add_text(text, "", site->flags & COMPTRACE_WORKER ? " (workers)" : "");
    for (size_t i = 0; i < site->label_count; i++) {
        add_text(text, " ", site->labels[i].key);
        add_text(text, "=", site->labels[i].value);
    }
    struct ct_title title = ct_site_title(site);
    const char *script = main_script(site), *separator = ": ";
    for (size_t i = 0; i < site->depth; i++) {
        const struct comptrace_frame *frame = site->stack[i],
                                     *inner = i ? site->stack[i - 1] : NULL;
        if (!ct_is_notable_frame(site, title, i) ||
            (!frame->function && inner && !inner->function && inner->module == frame->module))
            continue;
        add_text(text, "", separator);
        add_frame(text, frame, script);
        separator = " < ";
    }
}
