/* What the command says about itself, on standard output. */
#ifndef EMFIT_CLI_HELP_H
#define EMFIT_CLI_HELP_H

void print_program_help(void);
/* Of the command for EMFIT_FOR_FIT and the rest. With a NULL model, lists every model's options. */
void print_command_help(int call, const char *model);
void print_info_help(void);
void print_info(void);

#endif
