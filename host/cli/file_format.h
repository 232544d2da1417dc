/* The format that an output's name asks for. */
#ifndef EMFIT_CLI_FILE_FORMAT_H
#define EMFIT_CLI_FILE_FORMAT_H

typedef enum { FORMAT_CSV, FORMAT_JSON_LINES, FORMAT_NPY, FORMAT_OTHER } file_format;

/* FORMAT_OTHER for a well-known ending that emfit does not write. Any unknown one is CSV. */
file_format format_of(const char *path);

#endif
