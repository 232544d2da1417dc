#include "tally.h"

#include <stdio.h>

void group_add(problem_group *group, const char *id) {
    if (group->count++ == 0)
        group->first = excerpt(id);
}

void print_group(problem_group group, const char *remark) {
    if (group.count)
        fprintf(stderr, "    %s%s: %s\n", group.first,
                group.count > 1 ? lasting_text(" and %zu more", group.count - 1) : "", remark);
}

void tally_outcome(outcome_tally *outcomes, int status, int reason, const char *id,
                   const char *reason_text) {
    outcomes->problems++;
    if (status == STATUS_NO_PARAMETERS) {
        group_add(&outcomes->unfitted, id);
        return;
    }
    outcomes->statuses[status]++;
    reason_tally *alike = &outcomes->reasons[status][reason % REASON_LIMIT];
    if (alike->problems.count == 0)
        alike->text = lasting_copy(reason_text);
    group_add(&alike->problems, id);
}
