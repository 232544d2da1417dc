/* A study in a program that has its own ranks. In each round every rank fits a part, and the first
 * adds them up in order. The answer is the same for any number of ranks. */
#include <emfit.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PART = 64 }; /* replicates */

static void require(int holds, const char *cause) {
    if (!holds) {
        fprintf(stderr, "%s\n", cause);
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
}

static void check(const emfit_context *context, emfit_error error) {
    require(error == EMFIT_OK, emfit_message(context));
}

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static void print_column(const emfit_table *table, const char *name) {
    for (int i = 0; i < table->number_columns; i++)
        if (strcmp(table->names[table->text_columns + i], name) == 0)
            printf("%s %.4g\n", name, table->numbers[i]);
}

int main(int argc, char **argv) {
    int rank, ranks, threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    /* Every rank names the same kind of device, where `auto` could choose differently on each. */
    emfit_context *context = emfit_context_create();
    emfit_plan *plan = NULL;
    check(context, emfit_context_set(context, "device", "cpu"));
    check(context, emfit_context_set(context, "threads", "1"));
    check(context, emfit_plan_create(context, "gamma", &plan));
    check(context, emfit_plan_set(plan, "truth", "shape=2 scale=3"));
    check(context, emfit_plan_set(plan, "replicates", "500"));

    emfit_study_size size;
    emfit_tally *tally = NULL;
    check(context, emfit_study_measure(plan, &size));
    if (rank == 0)
        check(context, emfit_tally_create(context, plan, &tally));
    const int length = (int)(PART * size.numbers);
    const int64_t round = (int64_t)ranks * PART;
    double *part = calloc(length, sizeof *part);
    double *all = calloc(rank == 0 ? round * size.numbers : 1, sizeof *all);
    require(part && all, "out of memory");

    for (int64_t done = 0; done < size.replicates; done += round) {
        const int64_t first = smaller(done + (int64_t)rank * PART, size.replicates);
        check(context, emfit_study_part(plan, first, smaller(PART, size.replicates - first), part));
        MPI_Gather(part, length, MPI_DOUBLE, all, length, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        if (rank == 0)
            check(context,
                  emfit_tally_add(tally, smaller(round, size.replicates - done), all, NULL));
    }
    if (rank == 0) {
        const emfit_table *summary = NULL;
        check(context, emfit_tally_summary(tally, &summary));
        print_column(summary, "converged");
        print_column(summary, "shape_rmse");
    }

    free(part);
    free(all);
    emfit_tally_destroy(tally);
    emfit_plan_destroy(plan);
    emfit_context_destroy(context);
    MPI_Finalize();
    return 0;
}
