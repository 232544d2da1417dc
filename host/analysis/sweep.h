/* The option `sweep`: lists of values for some options, crossed into points. */
#ifndef EMFIT_ANALYSIS_SWEEP_H
#define EMFIT_ANALYSIS_SWEEP_H

#include "host/core/plan.h"

enum { MOST_POINTS = 10000 };

typedef struct {
    option_id option;
    int count, stride; /* point p has the value p / stride % count */
    char **values;
} sweep_axis;

typedef struct {
    int axis_count, points;
    sweep_axis axes[OPTION_COUNT];
} option_sweep;

/* Free the sweep whatever the outcome. */
emfit_error emfit_sweep_read(emfit_plan *plan, option_sweep *sweep);
void emfit_sweep_free(option_sweep *sweep);

/* The name of an axis's column in a study's tables. */
const char *emfit_sweep_column(const sweep_axis *axis);

/* The option's value at a point; NULL if it is not swept. */
const char *emfit_sweep_value(const option_sweep *sweep, int point, option_id option);
/* The first point that agrees with `point` in every option but those that `ignores` picks. */
int emfit_sweep_first_alike(const option_sweep *sweep, int point, bool (*ignores)(option_id));

#endif
