#include "help.h"

#include "examples.h"
#include "options.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 24, LINE_WIDTH = 80 };

/* Prints a term, and beside it a text wrapped to the line. */
static void print_entry(const char *term, const char *text) {
    int column = printf("  %s", term);
    if (column >= HELP_COLUMN - 1)
        column = LINE_WIDTH;
    while (*text) {
        const int length = (int)strcspn(text, " ");
        if (column >= HELP_COLUMN && column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, text);
        text += length + strspn(text + length, " ");
    }
    putchar('\n');
}

static void print_models(void) {
    puts("\nModels:");
    const emfit_model_info *model = NULL;
    for (int i = 0; (model = emfit_model_at(i)); i++)
        print_entry(model->name, model->help);
}

/* What the command adds to an option of the library's. */
static const char *addition_to(const option *each, int call) {
    const bool reads_data = call & (EMFIT_FOR_FIT | EMFIT_FOR_PREDICT);
    if (each->input && each->input->rank_per_problem && reads_data)
        return takes_several_columns(each->input)
                   ? "; or columns of the data, as COL,... where intercept is a column of ones"
                   : "; or a column of the data";
    const bool is_start = strcmp(each->name, "start") == 0;
    if (is_start && call == EMFIT_FOR_FIT)
        return "; or a result file, one row for all or matched by id";
    if (is_start)
        return "; a value may be normal(MEAN,SD), halfnormal(SD) or uniform(LOW,HIGH). Or truth, "
               "or a result file with one row";
    if (strcmp(each->name, "truth") == 0)
        return ": \"NAME=1,2 NAME=3\"; or a result file with one row";
    return strcmp(each->name, "sweep") == 0 ? "; several sweeps are crossed" : "";
}

/* " [NAME, NAME]" for an option that only some models take. */
static const char *models_with(const option *each, int call) {
    const char *names = "";
    bool all = true;
    const emfit_model_info *model = NULL;
    for (int i = 0; (model = emfit_model_at(i)); i++) {
        const bool suits = option_suits(each, call, model->name);
        all &= suits;
        if (suits)
            names = lasting_text("%s%s%s", names, *names ? ", " : "", model->name);
    }
    return all || !*names ? "" : lasting_text(" [%s]", names);
}

static void print_option(const option *each, int call, const char *models) {
    const char *help = each->library ? respell_options(each->help) : each->help;
    const char *fallback = each->library ? each->library->fallback : "";
    print_entry(lasting_text("%s%s%s%s", each->letter ? lasting_text("-%c, ", each->letter) : "",
                             option_spelling(each->name), each->placeholder ? " " : "",
                             each->placeholder ? each->placeholder : ""),
                lasting_text("%s%s%s%s%s",
                             each->input && each->topic == ABOUT_DATA ? "a column: " : "", help,
                             addition_to(each, call),
                             *fallback ? lasting_text(" (default: %s)", fallback) : "", models));
}

static void print_options(int call, const char *model) {
    static const char *const headings[TOPIC_COUNT] = {
        [ABOUT_DATA] = "The data",
        [ABOUT_ARRAYS] =
            "Arrays (a FILE is .npy, a table or Matrix Market; or write 0.5 or \"1,1;0,1\")",
        [ABOUT_FIT] = "The fit",
        [ABOUT_DEVICE] = "Where it runs",
        [ABOUT_TABLES] = "When a table is ambiguous",
        [ABOUT_OUTPUT] = "Output"};
    const int fitting = EMFIT_FOR_FIT | EMFIT_FOR_STUDY;
    for (topic about = ABOUT_DATA; about < TOPIC_COUNT; about++) {
        const char *heading =
            about == ABOUT_FIT && !(call & fitting) ? "The model" : headings[about];
        const option *each = NULL;
        for (size_t i = 0; (each = option_at(i)); i++) {
            if (each->topic != about || !option_suits(each, call, model))
                continue;
            if (heading)
                printf("\n%s:\n", heading);
            heading = NULL;
            print_option(each, call, model ? "" : models_with(each, call));
        }
    }
}

void print_program_help(void) {
    puts("emfit fits many independent maximum-likelihood problems at once, on CPU or GPU.\n"
         "\nUsage: emfit COMMAND [ARGUMENT...]\n"
         "\nCommands:");
    print_entry("fit MODEL FILE...", "fit a model to each problem in the files");
    print_entry("predict RESULT FILE...", "label and score each observation under its fit");
    print_entry("simulate MODEL", "draw data sets from known parameters");
    print_entry("study MODEL", "draw and fit many data sets, and report how the fits behave");
    print_entry("rate", "predict how fast EM and SAGE converge for a design");
    print_entry("info", "show the version, the devices and the models");
    print_entry("help [COMMAND]", "show this help, or a command's");
    print_entry("--version", "show the version");
    print_models();
    print_examples(EVERY_CALL, NULL);
}

static const char *introduction(int call) {
    if (call == EMFIT_FOR_FIT)
        return "FILE... [OPTION...]\n"
               "\nFits the model to each problem, and writes a row of CSV for each.\n"
               "\nA FILE is a text table, a .npy array, HDF5 as FILE.h5:/PATH, or - for standard\n"
               "input. A table or 2-D array is one problem, with a row per observation, unless\n"
               "--by or --rows splits it. A 3-D array is problems x observations x features, and\n"
               "an HDF5 group has a problem in each data set.";
    if (call == EMFIT_FOR_PREDICT)
        return "FILE... [OPTION...]\n"
               "\nEvaluates the fits in RESULT on data, and writes a row of CSV for each\n"
               "observation, in the files' order: its label, responsibilities, log-density and\n"
               "fitted value, as the model has them.\n"
               "\nThe result gives the model, the columns and the arrays, unless options do. Its\n"
               "rows are matched to the problems by id, and a single row serves them all.";
    if (call == EMFIT_FOR_RATE)
        return "--design FILE [OPTION...]\n"
               "\nPredicts how fast each algorithm converges, and writes a row of CSV for each:\n"
               "the factor by which an update shrinks the error, and the updates to reach --tol.\n"
               "It needs no data. For the rate that a fit showed, use emfit fit --rate.";
    if (call == EMFIT_FOR_SIMULATE)
        return "--truth VALUES [OPTION...]\n"
               "\nDraws data sets, called replicates, from the model. It writes CSV or, with\n"
               "-o FILE.npy or FILE.h5, an array of replicates x samples x features. emfit fit\n"
               "reads them all.";
    return "--truth VALUES [OPTION...]\n"
           "\nDraws replicates from the model and fits each, at every point of the sweeps.\n"
           "It writes a row of CSV for each point: iterations, the saving against plain EM,\n"
           "and each parameter's bias, spread and error.";
}

void print_command_help(int call, const char *model) {
    const char *subject = call == EMFIT_FOR_PREDICT ? "RESULT" : model ? model : "MODEL";
    printf("Usage: emfit %s %s %s\n", command_name(call),
           call == EMFIT_FOR_RATE ? lasting_text("[%s]", subject) : subject, introduction(call));
    if (!model && call != EMFIT_FOR_PREDICT)
        print_models();
    print_examples(call, model);
    print_options(call, model);
    printf("\nExit codes: 0 it ran, 1 the run failed, 2 bad usage or an unreadable file%s.\n",
           option_suits(option_at(OPTION_STRICT), call, model)
               ? ",\n3 with --strict when a fit did not converge"
               : "");
}

void print_info_help(void) {
    puts("Usage: emfit info\n"
         "\nShows the version, the models, and the devices that --device can name. When no\n"
         "GPU can be used, it says why.");
}

void print_info(void) {
    printf("emfit %s\n\nDevices:\n", emfit_version());
    emfit_device_info device;
    for (int i = 0; emfit_device_at(i, &device); i++)
        print_entry(device.name, device.description);
    const char *obstacle = emfit_cuda_obstacle();
    if (obstacle)
        print_entry("no GPU", obstacle);
    print_models();
}
