// Superimposed signals, straight from their definitions: direct sums, numerical derivatives and
// searches without derivatives. It shares no code or method with the library.
#pragma once

#include "mixture.h"
#include "random.h"

#include <complex>

namespace signals_reference {

using Complex = std::complex<double>;
using Record = std::vector<Complex>; // rows x columns

// Parameters are one list: the locations, the amplitudes' real parts (sources x columns), their
// imaginary parts if there are any, and the noise variance.
struct Scene {
    std::string kind;
    int rows, columns;
    bool is_real;
    Numbers truth;
    int sources;
    Record pulse = {};
    Numbers positions = {};

    int parts() const {
        return is_real && kind == "delays" ? 1 : 2;
    }
};

// The amplitudes have sizes from 1 to 2, and any phase.
Scene make_scene(const std::string &kind, int rows, int columns, bool is_real,
                 const Numbers &locations, double noise_variance);

Record mean(const Scene &scene, const Numbers &parameters);
Record draw(const Scene &scene, Random &random);
double loglik(const Scene &scene, const Record &values, const Numbers &parameters);

// Gauss-Newton from `start`, in all but the parameters at the places `held`.
Numbers maximise(const Scene &scene, const Record &values, Numbers start,
                 const std::vector<int> &held = {});
// One cycle of EM with those shares of the noise, or with none of SAGE.
Numbers cycle(const Scene &scene, const Record &values, Numbers parameters, const Numbers &split);
// The Cramer-Rao bound at the truth, as standard deviations; NaN for those that are held.
Numbers bound(const Scene &scene, const std::vector<int> &held = {});

} // namespace signals_reference
