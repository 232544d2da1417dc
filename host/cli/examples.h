#ifndef EMFIT_CLI_EXAMPLES_H
#define EMFIT_CLI_EXAMPLES_H

/* Prints examples of the commands in `calls`: all of a model's or, with NULL, one for each model.
 */
void print_examples(int calls, const char *model);

#endif
