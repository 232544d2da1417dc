/* What the eigenvalues and singular values of a linear design say of its algorithms. No column is
 * held, so positions are the caller's columns. */
#ifndef EMFIT_ANALYSIS_SPECTRA_H
#define EMFIT_ANALYSIS_SPECTRA_H

#include "kernels/models/linear/host.h"

/* For each block in turn, its principal angles to the span of the others: ascending, in degrees.
 * `duals` receives T R^-1. */
emfit_error emfit_principal_angles(model_setup *setup, const linear_design *design,
                                   const double *inverses, const double *triangles, double *duals,
                                   double *angles);

/* The spectral radius of I - G R, for a G that need not come from one space. */
emfit_error emfit_spectral_radius(model_setup *setup, const linear_design *design,
                                  const double *gain, double *radius);

/* Fills the lower triangle of F_Y; or with `shares`, of the F_X of that split. */
void emfit_fisher_information(const linear_design *design, const double *shares,
                              double *information);

/* Sets each to 1 or 0: whether a <= b, and whether a >= b, in every direction. */
emfit_error emfit_compare_information(model_setup *setup, const linear_columns *columns,
                                      const double *a, const double *b, double *smaller,
                                      double *larger);

#endif
