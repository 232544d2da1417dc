/* The emfit command: a client of emfit.h. docs/cli.md is its manual. */
#include "fit.h"
#include "help.h"
#include "output/progress.h"
#include "support.h"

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
    static const char *const commands[] = {"fit", "info", "help", "--help", "--version"};
    const char *nearest = suggestion(word, commands, LENGTH(commands));
    fail(EXIT_USAGE, "unknown command '%s'%s", excerpt(word),
         *nearest ? nearest : "; emfit --help lists the commands");
}

static void run_help(const char *topic) {
    if (!topic || asks_for_help(topic))
        print_program_help();
    else if (is(topic, "fit"))
        print_fit_help(NULL);
    else if (is(topic, "info"))
        print_info_help();
    else
        refuse_command(topic);
}

static void run_info(const char *word) {
    if (!word)
        print_info();
    else if (asks_for_help(word))
        print_info_help();
    else
        fail(EXIT_USAGE, "emfit info takes no arguments, but got '%s'", excerpt(word));
}

int main(int argc, char **argv) {
    handle_signals();
    if (argc < 2)
        fail(EXIT_USAGE, "no command given; try emfit fit MODEL FILE, or emfit --help");
    const char *command = argv[1];
    exit_code code = EXIT_RAN;
    if (is(command, "fit"))
        code = run_fit(argc - 2, argv + 2);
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
    return (int)code;
}
