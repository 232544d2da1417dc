#include "signals_reference.h"

#include <algorithm>
#include <numeric>

namespace signals_reference {
namespace {

using Matrix = std::vector<Numbers>;

Complex turn(double turns) {
    return std::polar(1.0, 2 * M_PI * turns);
}

// The pulse's samples, each spread by the band-limited interpolation of a circular record.
Record delayed_pulse(const Scene &scene, double delay) {
    const int n = scene.rows;
    Record kernel(n), delayed(n);
    for (int lag = 0; lag < n; lag++) {
        const Complex step = turn((lag - delay) / n);
        const int lowest = -(n / 2);
        Complex term = turn(lowest * (lag - delay) / n);
        for (int bin = 0; bin < n; bin++, term *= step)
            kernel[lag] += term / static_cast<double>(n);
    }
    for (int row = 0; row < n; row++)
        for (size_t m = 0; m < scene.pulse.size(); m++)
            delayed[row] += scene.pulse[m] * kernel[(row + n - m) % n];
    return delayed;
}

Record steering(const Scene &scene, double location) {
    if (scene.kind == "delays")
        return delayed_pulse(scene, location);
    Record a(scene.rows);
    for (int n = 0; n < scene.rows; n++) {
        const double position = scene.positions.empty() ? n / 2.0 : scene.positions[n];
        a[n] =
            turn(scene.kind == "tones" ? location * n : position * std::sin(location * M_PI / 180));
    }
    return a;
}

Complex seen(const Scene &scene, Complex value) {
    return scene.is_real ? value.real() : value;
}

int place(const Scene &scene, int part, int source, int column) {
    return scene.sources + (part * scene.sources + source) * scene.columns + column;
}

Record signal_of(const Scene &scene, const Numbers &parameters, int source) {
    const Record a = steering(scene, parameters[source]);
    Record signal(a.size() * scene.columns);
    for (int t = 0; t < scene.columns; t++) {
        const Complex s(parameters[place(scene, 0, source, t)],
                        scene.parts() > 1 ? parameters[place(scene, 1, source, t)] : 0);
        for (int n = 0; n < scene.rows; n++)
            signal[n * scene.columns + t] = seen(scene, a[n] * s);
    }
    return signal;
}

Record plus(Record base, double factor, const Record &more) {
    for (size_t i = 0; i < base.size(); i++)
        base[i] += factor * more[i];
    return base;
}

double dot(const Record &a, const Record &b) {
    double sum = 0;
    for (size_t i = 0; i < a.size(); i++)
        sum += a[i].real() * b[i].real() + a[i].imag() * b[i].imag();
    return sum;
}

double misfit(const Scene &scene, const Record &values, const Numbers &parameters) {
    const Record residual = plus(values, -1, mean(scene, parameters));
    return dot(residual, residual);
}

// Gauss-Jordan, for a positive definite matrix.
Matrix inverse(Matrix m) {
    for (size_t p = 0; p < m.size(); p++) {
        const double pivot = m[p][p];
        m[p][p] = 1;
        for (double &entry : m[p])
            entry /= pivot;
        for (size_t row = 0; row < m.size(); row++) {
            const double multiple = m[row][p];
            if (row == p)
                continue;
            m[row][p] = 0;
            for (size_t column = 0; column < m.size(); column++)
                m[row][column] -= multiple * m[p][column];
        }
    }
    return m;
}

struct Linearised {
    std::vector<int> places;
    std::vector<Record> slopes;
    Matrix inverse_gram;
};

Linearised linearise(const Scene &scene, const Numbers &at, const std::vector<int> &held) {
    const double step = scene.kind == "tones" ? 1e-5 / scene.rows : 1e-5;
    Linearised line;
    for (int i = 0; i + 1 < static_cast<int>(at.size()); i++) {
        if (std::count(held.begin(), held.end(), i))
            continue;
        Numbers above = at, below = at;
        above[i] += step;
        below[i] -= step;
        const Record rise = plus(mean(scene, above), -1, mean(scene, below));
        line.places.push_back(i);
        line.slopes.push_back(plus(Record(rise.size()), 1 / (above[i] - below[i]), rise));
    }
    Matrix gram;
    for (const Record &one : line.slopes) {
        gram.emplace_back();
        for (const Record &other : line.slopes)
            gram.back().push_back(dot(one, other));
    }
    line.inverse_gram = inverse(gram);
    return line;
}

// Fits the source's amplitudes to the columns at that location, and gives the energy explained.
double explain(const Scene &scene, const Record &hidden, int source, double location,
               Numbers &parameters) {
    const Record a = steering(scene, parameters[source] = location);
    Record u(scene.rows), v(scene.rows), x(scene.rows);
    for (int n = 0; n < scene.rows; n++) {
        u[n] = seen(scene, a[n]);
        v[n] = seen(scene, a[n] * Complex(0, scene.parts() - 1));
    }
    const double uu = dot(u, u), uv = dot(u, v), vv = scene.parts() > 1 ? dot(v, v) : 1;
    double energy = 0;
    for (int t = 0; t < scene.columns; t++) {
        for (int n = 0; n < scene.rows; n++)
            x[n] = hidden[n * scene.columns + t];
        const double re = (vv * dot(u, x) - uv * dot(v, x)) / (uu * vv - uv * uv);
        const double im = (dot(v, x) - uv * re) / vv;
        parameters[place(scene, 0, source, t)] = re;
        if (scene.parts() > 1)
            parameters[place(scene, 1, source, t)] = im;
        energy += re * dot(u, x) + im * dot(v, x);
    }
    return energy;
}

// A grid over the whole range, and then golden sections.
void fit_source(const Scene &scene, const Record &hidden, int source, Numbers &parameters) {
    const bool tones = scene.kind == "tones", delays = scene.kind == "delays";
    const double low = tones && scene.is_real ? 0 : tones || delays ? -0.5 : -90;
    const double high = tones    ? 0.5
                        : delays ? scene.rows - 0.5
                                 : 90,
                 spacing = (high - low) / 10 / scene.rows;
    const auto energy = [&](double at) { return explain(scene, hidden, source, at, parameters); };
    double best = low, highest = -1;
    for (int point = 1; point < 10 * scene.rows; point++) {
        const double found = energy(low + point * spacing);
        best = found > highest ? low + point * spacing : best;
        highest = std::max(highest, found);
    }
    double left = best - spacing, right = best + spacing;
    for (int round = 0; round < 36; round++) {
        const double inset = 0.382 * (right - left);
        if (energy(left + inset) < energy(right - inset))
            left += inset;
        else
            right -= inset;
    }
    energy((left + right) / 2);
}

} // namespace

Scene make_scene(const std::string &kind, int rows, int columns, bool is_real,
                 const Numbers &locations, double noise_variance) {
    Scene scene = {kind, rows, columns, is_real, locations, static_cast<int>(locations.size())};
    Random random(rows);
    for (int m = 0; kind == "delays" && m < 9; m++)
        scene.pulse.push_back(seen(scene, 3.0 * turn(m * m / (is_real ? 36.0 : 18.0))));
    scene.truth.resize(place(scene, scene.parts(), 0, 0));
    for (int i = 0; i < scene.sources * columns; i++) {
        const double size = random.uniform(1, 2);
        const Complex s = size * turn(random.uniform());
        scene.truth[place(scene, 0, 0, i)] =
            scene.parts() > 1 ? s.real() : std::copysign(size, s.real());
        if (scene.parts() > 1)
            scene.truth[place(scene, 1, 0, i)] = s.imag();
    }
    scene.truth.push_back(noise_variance);
    return scene;
}

Record mean(const Scene &scene, const Numbers &parameters) {
    Record sum = signal_of(scene, parameters, 0);
    for (int k = 1; k < scene.sources; k++)
        sum = plus(sum, 1, signal_of(scene, parameters, k));
    return sum;
}

Record draw(const Scene &scene, Random &random) {
    const double deviation = std::sqrt(scene.truth.back() / (scene.is_real ? 1 : 2));
    Record values = mean(scene, scene.truth);
    for (Complex &value : values)
        value += deviation * seen(scene, Complex{random.normal(), random.normal()});
    return values;
}

double loglik(const Scene &scene, const Record &values, const Numbers &parameters) {
    const double variance = parameters.back(), count = static_cast<double>(values.size());
    const double squares = misfit(scene, values, parameters) / variance;
    return scene.is_real ? -(count * std::log(2 * M_PI * variance) + squares) / 2
                         : -count * std::log(M_PI * variance) - squares;
}

Numbers maximise(const Scene &scene, const Record &values, Numbers start,
                 const std::vector<int> &held) {
    double least = misfit(scene, values, start);
    for (double before = INFINITY; least < before * (1 - 1e-14);) {
        before = least;
        const Linearised line = linearise(scene, start, held);
        const Record residual = plus(values, -1, mean(scene, start));
        Numbers pulls;
        for (const Record &slope : line.slopes)
            pulls.push_back(dot(slope, residual));
        for (int halvings = 0; halvings < 10 && least == before; halvings++) {
            Numbers trial = start;
            for (size_t i = 0; i < pulls.size(); i++)
                trial[line.places[i]] +=
                    std::ldexp(std::inner_product(pulls.begin(), pulls.end(),
                                                  line.inverse_gram[i].begin(), 0.0),
                               -halvings);
            if (const double found = misfit(scene, values, trial); found < least) {
                least = found;
                start = trial;
            }
        }
    }
    if (!std::count(held.begin(), held.end(), static_cast<int>(start.size()) - 1))
        start.back() = least / static_cast<double>(values.size());
    return start;
}

Numbers cycle(const Scene &scene, const Record &values, Numbers parameters, const Numbers &split) {
    const Numbers before = parameters;
    for (int k = 0; k < scene.sources; k++) {
        const Record residual = plus(values, -1, mean(scene, split.empty() ? parameters : before));
        fit_source(scene, plus(signal_of(scene, before, k), split.empty() ? 1 : split[k], residual),
                   k, parameters);
    }
    parameters.back() = misfit(scene, values, parameters) / static_cast<double>(values.size());
    return parameters;
}

Numbers bound(const Scene &scene, const std::vector<int> &held) {
    const Linearised line = linearise(scene, scene.truth, held);
    const double variance = scene.truth.back(), parts = scene.is_real ? 1 : 2;
    Numbers deviations(scene.truth.size(), NAN);
    for (size_t i = 0; i < line.places.size(); i++)
        deviations[line.places[i]] = std::sqrt(variance / parts * line.inverse_gram[i][i]);
    deviations.back() = variance * std::sqrt(2 / (parts * scene.rows * scene.columns));
    return deviations;
}

} // namespace signals_reference
