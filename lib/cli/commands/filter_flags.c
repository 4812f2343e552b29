#include "cli/commands/filter_flags.h"

#include "catalog/codecs.h"
#include "cli/model/filter.h"

bool ct_read_filter_flag(struct ct_filter *filter, int flag)
{
    if (flag < CT_FIRST_FILTER_FLAG || flag >= CT_FIRST_FILTER_FLAG + CT_CRITERIA)
        return false;
    enum ct_criterion criterion = (enum ct_criterion)(flag - CT_FIRST_FILTER_FLAG);
    const char *value = criterion == CT_BY_DIRECTION
                            ? ct_direction_names[ct_flag_word("--direction", ct_direction_names)]
                            : optarg;
    ct_filter_add(filter, criterion, value);
    return true;
}
