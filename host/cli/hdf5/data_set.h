/* A data set of an input, read along its first axis. */
#ifndef EMFIT_CLI_HDF5_DATA_SET_H
#define EMFIT_CLI_HDF5_DATA_SET_H

#include "number.h"
#include "objects.h"

enum { MOST_AXES = 3 };

typedef struct {
    hid_t id; /* 0 when it is not open */
    const char *file;
    int rank;
    size_t shape[MOST_AXES]; /* 1 past the rank */
    column_kind kind;
    bool is_unsigned;
    bool is_single;    /* float32 holds it exactly */
    double fill_value; /* stands for a missing one, as in netCDF; or NaN */

    /* Some entries as text, for data_set_text. */
    void *texts;
    size_t text_width, first_text, text_count; /* a width of 0 means pointers */
    char room[NUMBER_TEXT_SIZE];
} data_set;

/* Fails unless it holds numbers or texts, along one to three axes, that this file and this libhdf5
 * can give. With `is_streamed`, reading it in pieces unpacks each chunk only once. */
data_set data_set_open(const char *file, hid_t group, const char *inner, bool is_streamed);
void data_set_close(data_set *set);
/* The path and the cause make the message. */
_Noreturn void refuse_data_set(const data_set *set, const char *cause);
void require_numeric(const data_set *set);
/* Its attribute `names`, if that has one for each entry of the last axis; else empty. */
name_list names_of_columns(const data_set *set);

/* `type` is a floating one, and complex if the data set is. */
void data_set_read(const data_set *set, emfit_type type, size_t first, size_t count, void *to);
/* An entry of a data set with one axis. It lasts until the next call. This takes its own turn with
 * libhdf5, and only when it must read. */
const char *data_set_text(data_set *set, size_t index);

#endif
