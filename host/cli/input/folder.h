#ifndef EMFIT_CLI_FOLDER_H
#define EMFIT_CLI_FOLDER_H

#include "arguments.h"

bool is_folder(const char *path);
/* The command's files, with each folder's in its place. Fails if an output would be among them, in
 * this run or the next. The caller frees the list, and the names last. */
name_list list_data_files(const arguments *given);

#endif
