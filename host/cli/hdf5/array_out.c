/* Pieces are megabytes long, so opening the file for each costs nothing. */
#include "array.h"
#include "library.h"

void hdf5_begin_array(const output_file *output, const char *name, const emfit_array *whole) {
    hsize_t shape[EMFIT_MAX_RANK];
    for (int axis = 0; axis < whole->rank; axis++)
        shape[axis] = (hsize_t)whole->shape[axis];
    begin_writing(output);
    const hid_t file = create_output(), type = type_of_numbers(kind_of_elements(whole));
    const hid_t space = must(H5Screate_simple(whole->rank, shape, NULL));
    const hid_t creation = timeless_properties();
    must(H5Dclose(must(H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT))));
    H5Pclose(creation);
    H5Sclose(space);
    H5Tclose(type);
    must(H5Fclose(file));
    end_hdf5();
}

void hdf5_write_array(const output_file *output, const char *name, int64_t first,
                      const emfit_array *part) {
    begin_writing(output);
    const hid_t file = reopen_output(), type = type_of_numbers(kind_of_elements(part));
    const hid_t data_set = must(H5Dopen2(file, name, H5P_DEFAULT));
    write_entries(data_set, type, (size_t)first, (size_t)part->shape[0], part->data);
    must(H5Dclose(data_set));
    H5Tclose(type);
    must(H5Fclose(file));
    end_hdf5();
}
