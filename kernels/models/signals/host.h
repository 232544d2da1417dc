/* The hooks of the signals model that read the caller's arrays and the truth. description.h says
 * what each does. */
#ifndef EMFIT_SIGNALS_HOST_H
#define EMFIT_SIGNALS_HOST_H

#include "kernels/models/description.h"
#include "kernels/models/signals/layout.h"

/* inputs.c */

emfit_error emfit_signals_find_shape(model_setup *setup);
emfit_error emfit_signals_prepare(model_setup *setup);
/* Makes the shared part SIGNALS_GEOMETRY, which stays NULL if the form has none. */
emfit_error emfit_signals_share_geometry(model_setup *setup);

/* truth.c */

emfit_error emfit_signals_supply_truth(model_setup *setup, int block, double *values);
emfit_error emfit_signals_prepare_draws(model_setup *setup);
emfit_error emfit_signals_bound_variances(model_setup *setup, const unsigned char *held,
                                          double *variances);

#endif
