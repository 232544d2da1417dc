/* The help's examples. Nothing else in the command knows a model by name. */
#include "examples.h"

#include "options.h"

#include <stdio.h>
#include <string.h>

#define NEXT_LINE " \\\n      "

typedef struct {
    const char *model;
    const char *fits[7]; /* what follows the model; the rest are NULL */
    const char *truth, *study;
    const char *amount; /* of simulated data; NULL for the usual */
    const char *predictions[2], *rates[4];
} model_examples;

static const model_examples examples[] = {
    {"gmm",
     .fits = {"data.csv -k 3", "cells.csv --rows -k 2 -o fits.csv",
              "wells.csv --by plate,well --columns cd4,cd8 --covariance diag",
              "wells.csv --by well -k 1..5 --covariance full,diag --candidates all.csv",
              "cells.csv --rows -k 2 --se --intervals parametric --test bootstrap",
              "batch.npy --algorithm nem --noise 0.5 --trace trace.csv",
              "cells.csv --rows --start fits.csv --fix mean"},
     "--truth \"weight=.5,.5 mean=-2,2 variance=4,4\"",
     "--samples 200 --fix weight,mean --start variance=20.25,25" NEXT_LINE
     "--algorithm nem --sweep noise=0,0.5,1,2,4",
     .predictions = {"fits.csv cells.csv --rows", "fits.csv new_wells.csv -o labels.csv"}},
    {"poisson", .fits = {"notices.csv --columns deaths --sample-weight days"},
     "--truth \"weight=.4,.6 rate=1,5\"", "--sweep samples=100,1000 --sweep algorithm=em,auto"},
    {"kmeans", .fits = {"points.csv -k 4 --restarts 10"}, "--truth mean=-2,0,2",
     "--algorithm nem --sweep noise=0,0.25,0.5"},
    {"gamma",
     .fits = {"remission.csv --columns weeks --event relapsed",
              "lifetimes.csv --by batch --limit 1000",
              "visits.csv --columns last_well --upper first_ill"},
     "--truth \"shape=2 scale=1.95\" --limit 4.72",
     "--fix shape --start \"scale=halfnormal(0.5)\"" NEXT_LINE
     "--algorithm nem --sweep noise=0,0.5,1"},
    {"hmm",
     .fits = {"earthquakes.csv --columns count --emission poisson",
              "tracks.csv -k 3 --sequence animal"},
     "--emission poisson" NEXT_LINE "--truth \"initial=.5,.5 transition=.9,.1,.2,.8 rate=15,26\"",
     "--sweep samples=100,400"},
    {"linear",
     .fits = {"trial.csv --by site --columns y --design intercept,dose,age",
              "spectra.csv --rows --design A.npy --algorithm sage --rate",
              "batch.npy --design A.csv --noise-covariance noise.csv"},
     "--design \"1,0;1,1;1,2\" --truth theta=1,2", "--start theta=0,0 --sweep algorithm=em,sage",
     "--replicates 1000",
     .rates = {"--design A.npy --blocks 1,1", "--design \"1,1;0,1\" --split 0.3,0.7 --tol 1e-6",
               "--design A.npy --blocks 3,2 --show principal_angles", "--angle 5,30,60"}},
    {"signals",
     .fits = {"records.npy -k 3", "echoes.csv --rows --kind delays --pulse pulse.csv",
              "snapshots.npy --kind directions --positions 0,0.5,1,2"},
     "--truth frequency=0.1,0.2 --snr 10", "--samples 64 --sweep snr=0,10,20"},
    {"tomography",
     .fits = {"frames.npy --system system.mtx --background 0.5",
              "frames.csv --rows --shape 64x64 --penalty 0.01",
              "scan.csv --shape 64x64 --transmission t --blank 100"},
     "--shape 32x32 --background 1", "--replicates 20 --sweep penalty=0.001,0.01",
     "--replicates 16"},
};

static const model_examples *examples_of(const char *model) {
    for (size_t i = 0; i < LENGTH(examples); i++)
        if (strcmp(examples[i].model, model) == 0)
            return &examples[i];
    return NULL;
}

static void print_model_examples(const model_examples *each, int calls, size_t most) {
    for (size_t i = 0; calls & EMFIT_FOR_FIT && i < most && each->fits[i]; i++)
        printf("  emfit fit %s %s\n", each->model, each->fits[i]);
    for (size_t i = 0; calls & EMFIT_FOR_PREDICT && i < LENGTH(each->predictions) && i < most; i++)
        if (each->predictions[i])
            printf("  emfit predict %s\n", each->predictions[i]);
    for (size_t i = 0; calls & EMFIT_FOR_RATE && i < LENGTH(each->rates) && i < most; i++)
        if (each->rates[i])
            printf("  emfit rate %s\n", each->rates[i]);
    if (calls & EMFIT_FOR_SIMULATE)
        printf("  emfit simulate %s %s" NEXT_LINE "%s -o data.npy\n", each->model, each->truth,
               each->amount ? each->amount : "--samples 200 --replicates 1000");
    if (calls & EMFIT_FOR_STUDY)
        printf("  emfit study %s %s" NEXT_LINE "%s\n", each->model, each->truth, each->study);
}

void print_examples(int calls, const char *model) {
    puts("\nExamples:");
    const bool of_one_command = (calls & (calls - 1)) == 0;
    const emfit_model_info *info = NULL;
    for (int i = 0; (info = emfit_model_at(i)); i++) {
        const model_examples *each = examples_of(info->name);
        if (each && (!model || strcmp(model, info->name) == 0))
            print_model_examples(each,
                                 of_one_command || i == 0 ? calls : EMFIT_FOR_FIT | EMFIT_FOR_RATE,
                                 model || calls == EMFIT_FOR_PREDICT ? LENGTH(each->fits) : 1);
    }
}
