/* All that a run's results depend on, as the header of its checkpoint holds it. */
#ifndef EMFIT_CLI_IDENTITY_H
#define EMFIT_CLI_IDENTITY_H

#include "checkpoint_format.h"
#include "invocation.h"

/* All but the device, which may not be chosen yet. `data_hash` stands for data that come
 * from a pipe or a folder. */
fact_list identify_run(const invocation *run, uint64_t data_hash);
/* "--seed was 1 and is now 2; a.csv has changed", or NULL if the runs are the same. Another version
 * of emfit is no difference. */
const char *identity_differences(const invocation *run, const fact_list *now,
                                 const fact_list *stored);

#endif
