/* The emfit command: a client of emfit.h. docs/cli.md is its manual. */
#include "commands.h"
#include "help.h"
#include "output/progress.h"
#include "ranks/ranks.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool is(const char *word, const char *name) {
    return strcmp(word, name) == 0;
}

static bool asks_for_help(const char *word) {
    return is(word, "help") || is(word, "--help") || is(word, "-h");
}

static _Noreturn void refuse_command(const char *word) {
    static const char *const commands[] = {"fit",  "simulate", "study",  "predict",  "rate",
                                           "info", "help",     "--help", "--version"};
    const char *nearest = suggestion(word, commands, LENGTH(commands));
    fail(EXIT_USAGE, "unknown command '%s'%s", excerpt(word),
         *nearest ? nearest : "; emfit --help lists the commands");
}

/* EMFIT_FOR_FIT and the rest; 0 for a word that is no command with a model. */
static int call_named(const char *word) {
    for (int call = EMFIT_FOR_FIT; call <= LAST_CALL; call *= 2)
        if (is(word, command_name(call)))
            return call;
    return 0;
}

/* The first model that the command has a use for. */
static const char *default_model(int call) {
    for (int i = 0; emfit_model_at(i); i++)
        if (model_suits(emfit_model_at(i)->name, call))
            return emfit_model_at(i)->name;
    fail(EXIT_USAGE, "this build has no model for emfit %s", command_name(call));
}

static void require_operands(const arguments *given) {
    const char *command = command_name(given->call);
    if (given->call == EMFIT_FOR_FIT) {
        if (given->files.count == 0)
            fail(EXIT_USAGE, "fit needs a model and a file, as in: emfit fit %s data.csv",
                 default_model(given->call));
    } else if (given->call == EMFIT_FOR_PREDICT) {
        if (given->files.count == 0)
            fail(EXIT_USAGE,
                 "predict needs a result and a file, as in: emfit predict fits.csv data.csv");
    } else if (given->call == EMFIT_FOR_RATE) {
        if (given->files.count > 0 || !model_suits(given->model, given->call))
            fail(EXIT_USAGE,
                 "rate reads no data and is for the model %s, but got '%s'; emfit rate "
                 "--help has examples",
                 default_model(given->call),
                 excerpt(given->files.count ? given->files.items[0] : given->model));
    } else if (given->files.count > 0) {
        fail(EXIT_USAGE,
             "%s reads no data, but got '%s'. Quote a list of values, as in --truth \"NAME=1,2 "
             "NAME=3\"",
             command, excerpt(given->files.items[0]));
    } else if (!given->model) {
        fail(EXIT_USAGE, "%s needs a model and --truth; emfit %s --help has examples", command,
             command);
    }
}

static exit_code run_with_model(int call, int count, char **words) {
    static exit_code (*const commands[])(const invocation *) = {[EMFIT_FOR_FIT] = run_fit,
                                                                [EMFIT_FOR_SIMULATE] = run_simulate,
                                                                [EMFIT_FOR_STUDY] = run_study,
                                                                [EMFIT_FOR_RATE] = run_rate};
    arguments given = parse_arguments(call, count, words);
    if (call == EMFIT_FOR_RATE && !given.model)
        given.model = default_model(call);
    const bool wants_help = given.own[OPTION_HELP] != NULL;
    if (!wants_help)
        require_operands(&given);
    if (!wants_help && call == EMFIT_FOR_PREDICT)
        return run_predict(given);
    invocation run = given.model ? invocation_open(given) : (invocation){0};
    exit_code code = EXIT_RAN;
    if (!wants_help)
        code = commands[call](&run);
    else if (is_first_rank())
        print_command_help(call, given.model);
    invocation_close(&run);
    return code;
}

static void run_help(const char *word) {
    if (!word || asks_for_help(word))
        print_program_help();
    else if (call_named(word))
        run_with_model(call_named(word), 1, (char *[]){lasting_copy("--help")});
    else if (is(word, "info"))
        print_info_help();
    else
        refuse_command(word);
}

static void run_info(const char *word) {
    if (!word)
        print_info();
    else if (asks_for_help(word))
        print_info_help();
    else
        fail(EXIT_USAGE, "emfit info takes no arguments, but got '%s'", excerpt(word));
}

static exit_code run_command(int argc, char **argv) {
    if (argc < 2)
        fail(EXIT_USAGE, "no command given; try emfit fit MODEL FILE, or emfit --help");
    const char *command = argv[1];
    exit_code code = EXIT_RAN;
    if (call_named(command))
        code = run_with_model(call_named(command), argc - 2, argv + 2);
    else if (is(command, "info"))
        run_info(argv[2]);
    else if (asks_for_help(command))
        run_help(argv[2]);
    else if (is(command, "--version"))
        printf("emfit %s\n", emfit_version());
    else
        refuse_command(command);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(EXIT_FAILED, "cannot write standard output: %s", strerror(errno));
    return code;
}

/* The first rank runs any other command alone. */
static bool spreads_over_ranks(const char *command) {
    return call_named(command) & (EMFIT_FOR_FIT | EMFIT_FOR_STUDY);
}

int main(int argc, char **argv) {
    ranks_start();
    if (is_first_rank())
        handle_signals();
    const bool takes_part = is_first_rank() || (argc > 1 && spreads_over_ranks(argv[1]));
    const exit_code code = takes_part ? run_command(argc, argv) : EXIT_RAN;
    ranks_finish();
    return (int)code;
}
