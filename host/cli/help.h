/* What the command says about itself, on standard output. */
#ifndef EMFIT_CLI_HELP_H
#define EMFIT_CLI_HELP_H

void print_program_help(void);
/* With a NULL model, lists every model's options. */
void print_fit_help(const char *model);
void print_info_help(void);
void print_info(void);

#endif
