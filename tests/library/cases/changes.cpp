#include "changes.h"

#include "../support/generate.h"

#include <algorithm>
#include <cfloat>
#include <numeric>

namespace cases {
namespace {

void multiply(Numbers &numbers, double factor) {
    for (double &number : numbers)
        number *= factor;
}

Data rows_of(const Data &data, const Order &order) {
    Data chosen = {{}, data.d};
    for (const int row : order) {
        for (int a = 0; a < data.d; a++)
            chosen.values.push_back(data.at(row, a));
        if (!data.weights.empty())
            chosen.weights.push_back(data.weights[row]);
    }
    return chosen;
}

// Constant, the same as the first, or nearly so.
void spoil_last_column(Data &data, double decades, Random &random) {
    const int accident = random.integer(0, 2);
    const double rest =
        accident == 2 ? std::pow(10, -random.uniform(2, std::min(decades, 16.0))) : 0;
    for (int i = 0; i < data.n(); i++)
        data.at(i, data.d - 1) = accident == 0 ? 3 : data.at(i, 0) + rest * data.at(i, data.d - 1);
}

template <typename Map>
auto &any_entry(Map &map, Random &random) {
    return std::next(map.begin(), random.integer(0, static_cast<int>(map.size()) - 1))->second;
}

} // namespace

Units Units::inverse() const {
    Units back;
    for (size_t a = 0; a < scale.size(); a++) {
        back.shift.push_back(-shift[a] / scale[a]);
        back.scale.push_back(1 / scale[a]);
    }
    return back;
}

Units units_for(const Case &of, const Sample &sample, double shift, double scale) {
    Units units;
    for (int a = 0; a < sample.data.d; a++) {
        units.scale.push_back(!of.has(Scales)                      ? 1
                              : of.has(ScalesEachFeature) && a % 2 ? 1 / scale
                                                                   : scale);
        units.shift.push_back(of.has(Shifts) ? units.scale[a] * shift * (a % 2 ? -0.7 : 1) : 0);
    }
    return units;
}

Case in_units(Case of, const Units &units) {
    const double scale = units.scale[0];
    for (auto &[name, array] : of.shared) {
        if (name == "noise_covariance")
            multiply(array.values, scale * scale);
        if (name == "blank" || name.find("background") != std::string::npos)
            multiply(array.values, scale);
    }
    of.penalty /= scale;
    return of;
}

Outputs in_units(const Case &of, Outputs blocks, const Units &units) {
    const size_t d = units.scale.size();
    for (const Block &block : of.blocks) {
        const bool is_square = block.range == Matrices || block.range == TiedMatrices;
        for (size_t e = 0; blocks.count(block.name) && e < blocks[block.name].size(); e++) {
            double &value = blocks[block.name][e];
            value *= block.power > 0 ? units.scale[e % d] : 1;
            value *= block.power > 1 ? units.scale[(is_square ? e / d : e) % d] : 1;
            if (block.name == "mean" || (block.name == "theta" && e == 0))
                value += units.shift[e % d];
        }
    }
    return blocks;
}

Sample in_units(const Case &of, Sample sample, const Units &units) {
    sample.data = transformed(sample.data, units.shift, units.scale);
    sample.start = in_units(of, sample.start, units);
    if (sample.columns.count("upper"))
        multiply(sample.columns["upper"].values, units.scale[0]);
    return sample;
}

Order first_rows(int count, int times) {
    Order order;
    for (int i = 0; i < count * times; i++)
        order.push_back(i % count);
    return order;
}

Order shuffled_rows(const Sample &sample, Random &random) {
    const auto labels = sample.columns.find("sequence");
    Numbers keys;
    for (int i = 0; i < sample.data.n(); i++) {
        const bool goes_on = i > 0 && labels != sample.columns.end() &&
                             labels->second.values[i] == labels->second.values[i - 1];
        keys.push_back(goes_on ? keys.back() : random.uniform());
    }
    Order order = first_rows(sample.data.n());
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });
    return order;
}

Case with_rows(Case of, const Order &order) {
    for (auto &[name, array] : of.shared)
        if (name != "pulse" && array.n() > 1)
            array = rows_of(array, order);
    return of;
}

Outputs with_rows(Outputs blocks, const Order &order) {
    if (blocks.count("survival"))
        blocks["survival"] = rows_of({blocks["survival"]}, order).values;
    return blocks;
}

Sample with_rows(Sample sample, const Order &order) {
    sample.data = rows_of(sample.data, order);
    sample.start = with_rows(sample.start, order);
    for (auto &[name, column] : sample.columns) {
        column = rows_of(column, order);
        for (int i = 0, sets = 0; name == "sequence" && i < column.n(); i++)
            column.values[i] += 1000 * (sets += order[i] == order[0]);
    }
    return sample;
}

void spoil(Numbers &numbers, double decades, Random &random) {
    static const Numbers odd = {0, -0.0, 1, -1, NAN, HUGE_VAL, -HUGE_VAL};
    static const Numbers extreme = {DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, FLT_MAX, 0x1p53};
    if (numbers.empty())
        return;
    // Moderate powers are the commoner.
    const double power = decades * std::pow(random.uniform(), 2);
    const double factor = std::pow(10, random.uniform() < 0.5 ? -power : power);
    const double special = one_of(decades > 300 && random.uniform() < 0.4 ? extreme : odd, random);
    const double first = numbers[0], share = one_of(Numbers{0, 0, 0.2, 0.9, 1}, random);
    const int accident = random.integer(0, 6);
    const int surely = random.integer(0, static_cast<int>(numbers.size()) - 1);
    for (int e = 0; e < static_cast<int>(numbers.size()); e++) {
        double &number = numbers[e];
        const bool is_hit = e == surely || random.uniform() < share;
        const std::array outcomes = {std::round(number),
                                     number * factor,
                                     number + std::round(std::pow(10, std::min(power, 17.0))),
                                     is_hit ? number * factor : number,
                                     is_hit ? std::round(std::pow(10, power)) : number,
                                     is_hit ? first : number,
                                     is_hit ? special : number};
        number = outcomes[accident];
    }
}

void spoil(const Case &of, Sample &sample, double decades, Random &random) {
    const int target = random.integer(0, 9);
    if (target < 2) {
        spoil(any_entry(sample.start, random), decades, random);
    } else if (target < 4 && of.has(Weighted)) {
        sample.data.weights.resize(sample.data.n(), 1);
        spoil(sample.data.weights, decades, random);
    } else if (target == 4 && !sample.columns.empty()) {
        spoil(any_entry(sample.columns, random).values, decades, random);
    } else if (target == 5 && sample.data.d > 1) {
        spoil_last_column(sample.data, decades, random);
    } else if (target == 6 && random.uniform() < 0.5) {
        const Outputs start = sample.start;
        sample = with_rows(sample, first_rows(std::min(sample.data.n(), random.integer(0, 3))));
        sample.start = start;
    } else {
        const Numbers before = sample.data.values;
        spoil(sample.data.values, decades, random);
        // An exact lifetime stays exact.
        for (size_t i = 0; sample.columns.count("upper") && i < before.size(); i++) {
            double &upper = sample.columns["upper"].values[i];
            upper = upper == before[i] || upper <= sample.data.values[i] ? sample.data.values[i]
                                                                         : upper;
        }
    }
}

} // namespace cases
