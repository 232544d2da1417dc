#include "help.h"

#include "arguments.h"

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

static void print_own_options(const char *heading, own_option first, own_option last) {
    printf("\n%s:\n", heading);
    for (const own_option_info *option = own_options + first; option <= own_options + last;
         option++)
        print_entry(lasting_text("%s%s%s%s",
                                 option->letter ? lasting_text("-%c, ", option->letter) : "",
                                 option_spelling(option->name), option->placeholder ? " " : "",
                                 option->placeholder ? option->placeholder : ""),
                    option->help);
}

static void print_library_options(const char *heading, const char *model, emfit_scope scope) {
    printf("\n%s:\n", heading);
    const emfit_option_info *option = NULL;
    for (int i = 0; (option = emfit_option_at(model, i)); i++) {
        if (option->scope != scope)
            continue;
        const char *help = respell_options(option->help);
        if (strcmp(option->name, "start") == 0)
            help = lasting_text("%s; or a result file, one row for all or matched by id", help);
        if (option->fallback && *option->fallback)
            help = lasting_text("%s (default: %s)", help, option->fallback);
        print_entry(lasting_text("%s %s", option_spelling(option->name), option->placeholder),
                    help);
    }
}

static void print_examples(void) {
    puts("\nExamples:\n"
         "  emfit fit gmm data.csv -k 3\n"
         "  emfit fit gmm cells.csv --rows -k 2 -o fits.csv\n"
         "  emfit fit gmm wells.csv --by plate,well --columns cd4,cd8 --covariance diag\n"
         "  emfit fit gmm batch.npy --algorithm nem --noise 0.5 --trace trace.csv\n"
         "  emfit fit gmm cells.csv --rows --start fits.csv --fix mean");
}

void print_program_help(void) {
    puts("emfit fits many independent maximum-likelihood problems at once, on CPU or GPU.\n"
         "\nUsage: emfit COMMAND [ARGUMENT...]\n"
         "\nCommands:");
    print_entry("fit MODEL FILE...", "fit a model to each problem in the files");
    print_entry("info", "show the version, the devices and the models");
    print_entry("help [COMMAND]", "show this help, or a command's");
    print_entry("--version", "show the version");
    print_models();
    print_examples();
}

void print_fit_help(const char *model) {
    puts("Usage: emfit fit MODEL FILE... [OPTION...]\n"
         "\nFits the model to each problem, and writes a row of CSV for each.\n"
         "\nA FILE is a text table, a .npy array, or - for standard input. A table or 2-D\n"
         "array is one problem, with a row per observation, unless --by or --rows splits\n"
         "it. A 3-D array is problems x observations x features.");
    print_models();
    print_examples();
    print_own_options("The data", OPTION_COLUMNS, OPTION_SAMPLE_WEIGHT);
    print_library_options("The fit", model, EMFIT_SCOPE_PLAN);
    print_library_options("Where it runs", model, EMFIT_SCOPE_CONTEXT);
    print_own_options("When a table is ambiguous", OPTION_SEPARATOR, OPTION_SKIP);
    print_own_options("Output", OPTION_OUTPUT, OPTION_HELP);
    puts("\nExit codes: 0 the batch ran, 1 the run failed, 2 bad usage or an unreadable\n"
         "file, 3 with --strict when a problem did not converge.");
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
