#include <float.h>
#include <string.h>

#include "host/backends/threads.h"
#include "host/core/models.h"
#include "host/core/options.h"
#include "host/core/words.h"

#define INTEGER(minimum, maximum, words) EMFIT_OPTION_INTEGER, minimum, maximum, words, "N"
#define REAL(placeholder, words) EMFIT_OPTION_REAL, 0, DBL_MAX, words, placeholder
#define CHOICE(words) EMFIT_OPTION_CHOICE, 0, 0, words, words
#define TEXT(placeholder) EMFIT_OPTION_TEXT, 0, 0, NULL, placeholder

enum {
    FITTING = EMFIT_FOR_FIT | EMFIT_FOR_STUDY,
    DRAWING = EMFIT_FOR_SIMULATE | EMFIT_FOR_STUDY,
    ALL = FITTING | DRAWING | EMFIT_FOR_PREDICT
};

/* The limits on restarts and iterations are those of the random numbers' counter. */
const emfit_option_info emfit_options[OPTION_COUNT] = {
    [OPTION_K] = {"k", EMFIT_SCOPE_PLAN, INTEGER(1, MOST_K, NULL), "2",
                  "components or states, or a range (1..5) or list (1,2,4) to choose from; a start "
                  "can give their number instead",
                  ALL},
    [OPTION_COVARIANCE] = {"covariance", EMFIT_SCOPE_PLAN, CHOICE("full|diag|tied|spherical"),
                           "full",
                           "the form of the components' covariances, or a list to choose from",
                           ALL},
    [OPTION_CRITERION] =
        {"criterion", EMFIT_SCOPE_PLAN, CHOICE("auto|bic|aic|icl|map"), "auto",
         "what chooses among several values of k or covariance; auto is bic, or for signals map",
         FITTING},
    [OPTION_SEARCH] = {"search", EMFIT_SCOPE_PLAN, CHOICE("careful|quick|full"), "careful",
                       "how soon a choice gives up a candidate that is losing; full never does",
                       FITTING},
    [OPTION_REGULARIZE] = {"regularize", EMFIT_SCOPE_PLAN, REAL("V", NULL), "0",
                           "added to every variance, in the data's units squared", FITTING},
    [OPTION_WEIGHTS] = {"weights", EMFIT_SCOPE_PLAN, CHOICE("free|equal"), "free",
                        "estimate the components' weights, or keep them equal", FITTING},
    [OPTION_PRIOR] = {"prior", EMFIT_SCOPE_PLAN, CHOICE("none|conjugate"), "none",
                      "a prior on means and covariances, which gives tiny or tied samples a fit",
                      FITTING},
    [OPTION_PRIOR_SHRINKAGE] = {"prior_shrinkage", EMFIT_SCOPE_PLAN, EMFIT_OPTION_REAL, 0, 1e15,
                                NULL, "N", "0.01",
                                "prior: the observations that it is worth for each mean", FITTING},
    [OPTION_PRIOR_DOF] = {"prior_dof", EMFIT_SCOPE_PLAN, EMFIT_OPTION_REAL, 0, 1e15, "auto", "N",
                          "auto", "prior: its degrees of freedom; auto is the features plus 2",
                          FITTING},
    [OPTION_PRIOR_SCALE] = {"prior_scale", EMFIT_SCOPE_PLAN, REAL("V", "auto"), "auto",
                            "prior: its sum of squares in each feature, in the data's units "
                            "squared; auto comes from the data's covariance",
                            FITTING},
    [OPTION_EMISSION] = {"emission", EMFIT_SCOPE_PLAN, CHOICE("gaussian|poisson|gmm"), "gaussian",
                         "what each state emits", ALL},
    [OPTION_MIXTURES] = {"mixtures", EMFIT_SCOPE_PLAN, INTEGER(1, 64, NULL), "2",
                         "components in each state, when the emission is gmm", ALL},
    [OPTION_LIMIT] = {"limit", EMFIT_SCOPE_PLAN, REAL("T", "none"), "none",
                      "values from T up are censored at T", ALL},
    [OPTION_BLOCKS] = {"blocks", EMFIT_SCOPE_PLAN, TEXT("N,N..."), "",
                       "the design's columns in each block; by default, one",
                       FITTING | EMFIT_FOR_RATE},
    [OPTION_ANGLE] = {"angle", EMFIT_SCOPE_PLAN, TEXT("DEGREES,..."), "",
                      "in place of a design, two unit columns at each of these angles",
                      EMFIT_FOR_RATE},
    [OPTION_KIND] = {"kind", EMFIT_SCOPE_PLAN, CHOICE("tones|delays|directions"), "tones",
                     "what tells the sources apart", ALL},
    [OPTION_SAMPLING] = {"sampling", EMFIT_SCOPE_PLAN, CHOICE("complex|real"), "complex",
                         "whether the values that are drawn are complex or real", DRAWING},
    [OPTION_SNR] = {"snr", EMFIT_SCOPE_PLAN, EMFIT_OPTION_REAL, -300, 300, NULL, "DB", "10",
                    "the strongest source's mean power over the noise's, in decibels, for a truth "
                    "without noise_variance",
                    DRAWING},
    [OPTION_SHAPE] = {"shape", EMFIT_SCOPE_PLAN, TEXT("ROWSxCOLUMNS"), "",
                      "of the image, which gives each pixel its neighbours", ALL},
    [OPTION_ANGLES] = {"angles", EMFIT_SCOPE_PLAN, INTEGER(1, 65536, "auto"), "auto",
                       "views of the built-in scanner; auto is the image's longer side", ALL},
    [OPTION_PENALTY] = {"penalty", EMFIT_SCOPE_PLAN, REAL("B", NULL), "0",
                        "the weight of squared differences between neighbouring pixels", FITTING},
    [OPTION_ALGORITHM] = {"algorithm", EMFIT_SCOPE_PLAN, CHOICE("auto|em|sage|nem"), "auto",
                          "auto is the model's fastest safe method; the others, where the model "
                          "has them, run as published",
                          FITTING},
    [OPTION_ACCELERATE] = {"accelerate", EMFIT_SCOPE_PLAN, CHOICE("auto|squarem|none"), "auto",
                           "add SQUAREM to a named algorithm, or take it from auto", FITTING},
    [OPTION_SPLIT] = {"split", EMFIT_SCOPE_PLAN, TEXT("B,B..."), "",
                      "EM: each block's share of the noise; by default, equal",
                      FITTING | EMFIT_FOR_RATE},
    [OPTION_ORDER] = {"order", EMFIT_SCOPE_PLAN, CHOICE("cyclic|shuffled"), "cyclic",
                      "SAGE: the order of the blocks in a cycle", FITTING},
    [OPTION_HIDDEN] = {"hidden", EMFIT_SCOPE_PLAN, CHOICE("background|all"), "background",
                       "SAGE: the other counts that a pixel's hidden data take in; all is faster",
                       FITTING},
    [OPTION_NOISE] = {"noise", EMFIT_SCOPE_PLAN, REAL("S", "auto"), "auto",
                      "NEM: the first step's noise, in the data's units; auto is half their "
                      "standard deviation",
                      FITTING},
    [OPTION_COOLING] = {"cooling", EMFIT_SCOPE_PLAN, REAL("TAU", NULL), "2",
                        "NEM: step i has noise times i^-TAU", FITTING},
    [OPTION_NOISE_STEPS] = {"noise_steps", EMFIT_SCOPE_PLAN, INTEGER(0, 1e7, "all"), "3",
                            "NEM: noisy steps before plain EM takes over, or all", FITTING},
    [OPTION_NOISE_KIND] = {"noise_kind", EMFIT_SCOPE_PLAN,
                           CHOICE("truncated|screened|blind|multiplicative"), "truncated",
                           "NEM: how the noise is made to meet its condition", FITTING},
    [OPTION_START] = {"start", EMFIT_SCOPE_PLAN, TEXT("VALUES"), "",
                      "starting values, as \"mean=-2,2 variance=1\"", FITTING | EMFIT_FOR_PREDICT},
    [OPTION_FIX] = {"fix", EMFIT_SCOPE_PLAN, TEXT("NAME,..."), "",
                    "blocks or single parameters to hold at their start", FITTING},
    [OPTION_RESTARTS] = {"restarts", EMFIT_SCOPE_PLAN, INTEGER(1, 4096, "auto"), "auto",
                         "starts per problem; auto is one when a start is given", FITTING},
    [OPTION_SEED] = {"seed", EMFIT_SCOPE_PLAN, INTEGER(0, 9007199254740991.0, NULL), "1",
                     "keys the random starts, the noise and simulated data", FITTING | DRAWING},
    [OPTION_STOP] = {"stop", EMFIT_SCOPE_PLAN, CHOICE("gain|step"), "gain",
                     "stop on the log-likelihood still to gain per observation, or on the largest "
                     "change of a parameter",
                     FITTING},
    [OPTION_TOL] = {"tol", EMFIT_SCOPE_PLAN, REAL("T", NULL), "1e-9",
                    "the bound for stopping; 0 never stops early", FITTING | EMFIT_FOR_RATE},
    [OPTION_MAX_ITER] = {"max_iter", EMFIT_SCOPE_PLAN, INTEGER(0, 1e7, NULL), "10000",
                         "updates per start; 0 evaluates the start", FITTING},
    [OPTION_PRECISION] = {"precision", EMFIT_SCOPE_PLAN, CHOICE("float64|float32"), "float64",
                          "of the work on each observation; standard errors make it float64",
                          FITTING},
    [OPTION_INTERVALS] = {"intervals", EMFIT_SCOPE_PLAN,
                          CHOICE("none|wald|parametric|nonparametric"), "none",
                          "confidence intervals, from the standard errors or by a bootstrap",
                          FITTING},
    [OPTION_LEVEL] = {"level", EMFIT_SCOPE_PLAN, EMFIT_OPTION_REAL, 0.001, 0.999999, NULL, "P",
                      "0.95", "the confidence level of the intervals", FITTING},
    [OPTION_TEST] = {"test", EMFIT_SCOPE_PLAN, CHOICE("none|bootstrap"), "none",
                     "test k against k + 1, by the likelihood ratio", EMFIT_FOR_FIT},
    [OPTION_BOOTSTRAP] = {"bootstrap", EMFIT_SCOPE_PLAN, INTEGER(1, 1e6, NULL), "999",
                          "a bootstrap's replicates for each problem", FITTING},
    [OPTION_EXCEEDANCES] = {"exceedances", EMFIT_SCOPE_PLAN, INTEGER(1, 1e6, "auto|all"), "auto",
                            "the test stops once this many replicates reach a problem's statistic; "
                            "auto stops only above a p-value of 0.05, and all runs every one",
                            EMFIT_FOR_FIT},
    [OPTION_TRUTH] = {"truth", EMFIT_SCOPE_PLAN, TEXT("VALUES"), "",
                      "the parameters to draw data from, written as a start is", DRAWING},
    [OPTION_SAMPLES] = {"samples", EMFIT_SCOPE_PLAN, INTEGER(1, 1 << 30, NULL), "100",
                        "observations in each replicate", DRAWING},
    [OPTION_FEATURES] = {"features", EMFIT_SCOPE_PLAN, INTEGER(1, 4096, "auto"), "auto",
                         "of each observation; auto is the fewest that suit the truth", DRAWING},
    [OPTION_REPLICATES] = {"replicates", EMFIT_SCOPE_PLAN, INTEGER(1, 1e12, NULL), "1000",
                           "data sets to draw", DRAWING},
    [OPTION_SWEEP] = {"sweep", EMFIT_SCOPE_PLAN, TEXT("NAME=V,V..."), "",
                      "values of an option to compare on the same random numbers", EMFIT_FOR_STUDY},
    [OPTION_REACH] = {"reach", EMFIT_SCOPE_PLAN, REAL("R", "none"), "0.01",
                      "how near the maximum counts as reaching it; none skips the comparisons with "
                      "the maximum and with plain EM",
                      EMFIT_FOR_STUDY},
    [OPTION_DEVICE] = {"device", EMFIT_SCOPE_CONTEXT, TEXT("auto|cpu[:ISA]|cuda[:N|:all]"), "auto",
                       "auto takes a GPU when there is one and the batch repays it", ALL},
    [OPTION_THREADS] = {"threads", EMFIT_SCOPE_CONTEXT, INTEGER(1, MOST_THREADS, "auto"), "auto",
                        "CPU threads", ALL},
    [OPTION_CHUNK] = {"chunk", EMFIT_SCOPE_CONTEXT, INTEGER(1, 1e12, "auto"), "auto",
                      "the most problems handed to the device at once",
                      FITTING | EMFIT_FOR_PREDICT},
    [OPTION_DEVICE_MEMORY] = {"device_memory", EMFIT_SCOPE_CONTEXT, INTEGER(1, 1e9, "auto"), "auto",
                              "the most GPU memory to use, in MiB", FITTING | EMFIT_FOR_PREDICT},
};

bool emfit_option_applies(const model_description *model, option_id option) {
    static const char *const of_every_model =
        "algorithm|accelerate|start|fix|restarts|seed|stop|tol|max_iter|precision|"
        "intervals|level|bootstrap|truth|samples|features|replicates|sweep|reach";
    if (option == OPTION_CRITERION || option == OPTION_SEARCH || option == OPTION_TEST ||
        option == OPTION_EXCEEDANCES)
        return emfit_word_index(model->options, emfit_span("k")) >= 0 && !model->why_no_choice;
    const text_span name = emfit_span(emfit_options[option].name);
    return emfit_options[option].scope == EMFIT_SCOPE_CONTEXT ||
           emfit_word_index(of_every_model, name) >= 0 ||
           emfit_word_index(model->options, name) >= 0;
}

int emfit_option_find(const char *name) {
    for (int option = 0; name && option < OPTION_COUNT; option++) {
        if (strcmp(name, emfit_options[option].name) == 0)
            return option;
    }
    return -1;
}

const emfit_option_info *emfit_option_at(const char *model, int index) {
    const int found = emfit_model_find(model);
    if (index < 0 || (model && found < 0))
        return NULL;
    for (int option = 0; option < OPTION_COUNT; option++) {
        if ((!model || emfit_option_applies(emfit_models[found], option)) && index-- == 0)
            return &emfit_options[option];
    }
    return NULL;
}
