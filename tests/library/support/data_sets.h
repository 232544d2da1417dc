// Real data sets, which are not part of the repository.
#pragma once

#include "mixture.h"

#include <fstream>
#include <sstream>

inline std::string path_of(const std::string &name) {
    return EMFIT_SHARED_DATA "/" + name + ".csv";
}

// Adjacent columns of a file that has a header and no quoting.
inline Data read_columns(const std::string &name, int first, int count) {
    std::ifstream file(path_of(name));
    Data data{{}, count};
    std::string line, field;
    for (std::getline(file, line); std::getline(file, line);) {
        std::istringstream fields(line);
        for (int column = 0; column < first + count && std::getline(fields, field, ','); column++)
            if (column >= first)
                data.values.push_back(std::stod(field));
    }
    return data;
}

inline bool has_data_sets() {
    return std::ifstream(path_of("faithful")).good();
}
