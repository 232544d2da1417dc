/* What the gamma model keeps in a slot. */
#ifndef EMFIT_GAMMA_WORK_H
#define EMFIT_GAMMA_WORK_H

#include <assert.h>

#include "kernels/engine/model.h"
#include "kernels/math/incomplete_gamma.h"
#include "kernels/models/gamma/layout.h"

/* The statistics of an iteration: three over the censored rows, and the noisy exact values. */
enum { PASS_LOGLIK, PASS_VALUE, PASS_LOG, PASS_NOISY_VALUE };

typedef struct {
    double weight, exact[SUMS];
    double guessed_mean, guessed_mean_log; /* with each censored row at a point of its interval */
    gamma_law law;                         /* at `trial` */
    fit_fault no_maximum;
} gamma_work;

static_assert(sizeof(gamma_work) <= GAMMA_WORK * sizeof(double), "the slot must hold it");

TEAM_INLINE gamma_work *gamma_work_of(const fit_slot *slot) {
    return (gamma_work *)SLOT_ARRAY(slot, model);
}

#endif
