#include "survey.h"

#include <emfit.h>
#include <mpi.h>
#include <sched.h>
#include <string.h>

/* Each core that the rank may use is divided among the ranks that may use it. */
static int share_of_cores(MPI_Comm node) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        CPU_ZERO(&cores);
    int users[CPU_SETSIZE];
    for (int core = 0; core < CPU_SETSIZE; core++)
        users[core] = CPU_ISSET(core, &cores);
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    double share = 1e-6; /* so that thirds add up */
    for (int core = 0; core < CPU_SETSIZE; core++)
        share += CPU_ISSET(core, &cores) ? 1.0 / users[core] : 0;
    return share >= CPU_COUNT(&cores) ? 0 : share < 1 ? 1 : (int)share;
}

/* The list is best first and ends with the baseline, so the shortest is a part of all the others.
 * Reading past it would start CUDA. */
static const char *common_instruction_set(void) {
    static emfit_device_info device;
    int own = 0, common = 0;
    while (emfit_device_at(own++, &device) && strcmp(device.name, "cpu:baseline") != 0)
        continue;
    MPI_Allreduce(&own, &common, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    emfit_device_at(own - common, &device);
    return device.name;
}

rank_facts survey_ranks(void) {
    rank_facts facts = {.cpu = common_instruction_set()};
    MPI_Comm_rank(MPI_COMM_WORLD, &facts.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &facts.count);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, facts.rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &facts.local_rank);
    facts.threads = share_of_cores(node);
    MPI_Comm_free(&node);
    return facts;
}
