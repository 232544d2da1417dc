/* Where each rank computes. Results are the same bits only on one kind of device, so the first rank
 * chooses it for all. */
#ifndef EMFIT_CLI_PLACEMENT_H
#define EMFIT_CLI_PLACEMENT_H

#include "invocation.h"

/* Every rank calls these, before it reads its inputs and after. They fail if an input is a pipe,
 * which only one rank could read, or if the ranks differ in their emfit, their options or the files
 * that those name. A fit's reader compares its data. */
void require_shareable_inputs(const invocation *run);
void require_same_inputs(const invocation *run);

/* The device of the whole job, when the library has `chosen` one on the first rank: an instruction
 * set that all ranks run, or "cuda", or the very device that --device named. */
const char *job_device(const invocation *run, const char *chosen);
/* Every rank calls it, and then uses the first rank's `device`, where "cuda" is a GPU for each rank
 * of a node, and its share of the cores. The other ranks may pass NULL. */
void use_job_device(const invocation *run, const char *device);
/* Gives the context its options back as the user gave them, for the record of the run. */
void leave_job_device(const invocation *run);

#endif
