#include "errors_reference.h"

#include "linear_reference.h"

namespace errors_reference {

void add_each(Freedoms &freedoms, const Blocks &fit, const std::string &block,
              const std::set<int> &held) {
    for (int i = 0; i < static_cast<int>(fit.at(block).size()); i++)
        if (!held.count(i))
            freedoms.push_back({{block, i, 1}});
}

void add_shares(Freedoms &freedoms, const Blocks &fit, const std::string &block, int length,
                const std::set<int> &held) {
    for (int i = 0, first = -1; i < static_cast<int>(fit.at(block).size()); i++) {
        first = i % length == 0 ? -1 : first;
        if (!held.count(i) && first < 0)
            first = i;
        else if (!held.count(i))
            freedoms.push_back({{block, i, 1}, {block, first, -1}});
    }
}

void add_spreads(Freedoms &freedoms, const std::string &block, const Mixture &shape) {
    const int size = shape.spread_size(), d = shape.d,
              copies = shape.covariance == Tied ? shape.k : 1;
    for (int i = 0; i < shape.k / copies * size; i++) {
        const int mirror =
            is_matrix(shape.covariance) ? i - i % size + i % d * d + i % size / d : i;
        if (mirror < i)
            continue;
        freedoms.emplace_back();
        for (int copy = 0; copy < copies; copy++)
            for (const int element : std::set{i, mirror})
                freedoms.back().push_back({block, element + copy * size, 1});
    }
}

Blocks errors(const std::function<double(const Blocks &)> &loglik, const Blocks &fit,
              const Freedoms &freedoms) {
    const int count = static_cast<int>(freedoms.size());
    Numbers steps(count, 1e-5);
    const auto at = [&](int i, int i_sign, int j, int j_sign) {
        Blocks moved = fit;
        for (const auto &[which, sign] : {std::pair{i, i_sign}, {j, j_sign}})
            for (const Change &change : freedoms[which])
                moved[change.block][change.element] += sign * steps[which] * change.rate;
        return loglik(moved);
    };
    const auto curvature = [&](int i, int j) {
        return (at(i, 1, j, -1) + at(i, -1, j, 1) - at(i, 1, j, 1) - at(i, -1, j, -1)) /
               (4 * steps[i] * steps[j]);
    };
    Matrix information = identity(count);
    for (int i = 0; i < count; i++) {
        // Each step becomes a small part of a standard error.
        for (int round = 0; round < 2; round++)
            steps[i] = std::min(1e-3 / std::sqrt(std::abs(curvature(i, i))), 100 * steps[i]);
        for (int j = 0; j <= i; j++)
            information.at(i, j) = information.at(j, i) = curvature(i, j);
    }
    const Matrix covariance = information.inverse();
    Blocks found;
    for (const auto &[name, values] : fit)
        found[name].resize(values.size());
    for (int i = 0; i < count * count; i++)
        for (const Change &a : freedoms[i / count])
            for (const Change &b : freedoms[i % count])
                if (a.block == b.block && a.element == b.element)
                    found[a.block][a.element] +=
                        a.rate * b.rate * static_cast<double>(covariance.entries[i]);
    for (auto &block : found)
        for (double &value : block.second)
            value = std::sqrt(value);
    return found;
}

} // namespace errors_reference
