#include "snapshot/title.h"

/* In frames, from the loop of an interpreter to one of its built-in functions. */
enum { LONGEST_CALL = 24 };

/* The lower, the better a title. */
enum rank { NAMED_USER, UNNAMED_USER, NAMED_LIBRARY, UNNAMED_LIBRARY, RUNTIME };

static enum rank rank_of(const struct comptrace_frame *frame)
{
    enum ct_frame_role role = ct_frame_role(frame);
    if (role == CT_ROLE_USER)
        return frame->function ? NAMED_USER : UNNAMED_USER;
    return role >= CT_ROLE_RUNTIME ? RUNTIME : frame->function ? NAMED_LIBRARY : UNNAMED_LIBRARY;
}

/*
 * An interpreter that is linked into a program shares its file, and most of its functions have
 * ordinary names. So what its loop has called in that file is taken to be the interpreter's.
 */
static bool is_called_by_interpreter(const struct comptrace_site *site, size_t depth)
{
    const struct comptrace_frame *frame = site->stack[depth];
    if (!ct_may_be_interpreter(frame))
        return false;
    for (size_t outer = depth + 1; outer < site->depth && outer < depth + LONGEST_CALL; outer++) {
        if (site->stack[outer]->module != frame->module && !site->stack[outer]->language)
            break;
        if (ct_is_interpreter_loop(site->stack[outer]))
            return true;
    }
    return false;
}

static enum rank rank_at(const struct comptrace_site *site, size_t depth)
{
    enum rank rank = rank_of(site->stack[depth]);
    return rank <= UNNAMED_USER && is_called_by_interpreter(site, depth) ? RUNTIME : rank;
}

struct ct_title ct_site_title(const struct comptrace_site *site)
{
    struct ct_title title = { .frame = site->depth ? site->stack[0] : NULL };
    enum rank best = RUNTIME;
    for (size_t depth = 0; depth < site->depth && best != NAMED_USER; depth++) {
        enum rank rank = rank_at(site, depth);
        if (rank < best) {
            best = rank;
            title = (struct ct_title){ site->stack[depth], depth, rank <= UNNAMED_USER };
        }
    }
    return title;
}

bool ct_is_notable_frame(const struct comptrace_site *site, struct ct_title title, size_t depth)
{
    return depth == title.depth ||
           rank_at(site, depth) <= (title.is_users ? UNNAMED_USER : UNNAMED_LIBRARY);
}
