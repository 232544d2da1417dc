#include "cases.h"

namespace cases {

Fitter::Fitter(const Case &of, const std::string &options)
    : Plan(of.options + " " + options, of.model.c_str()), subject(of) {
    if (of.penalty > 0)
        set("penalty", of.penalty);
    for (const auto &[name, array] : of.shared) {
        if (name == "pulse")
            keep(name, array.values, {array.n(), array.d}, array.d == 2);
        else if (array.d > 1 || name == "design" || name == "system")
            keep(name, array.values, {array.n(), array.d});
        else
            keep(name, array.values, {array.n()});
    }
}

void Fitter::keep(const std::string &name, Numbers numbers, std::vector<int64_t> shape,
                  bool is_complex) {
    const Numbers &kept = copies[name] = std::move(numbers);
    shape.back() /= is_complex ? 2 : 1;
    input(name, emfit_dense(kept.data(), is_complex ? EMFIT_COMPLEX128 : EMFIT_FLOAT64,
                            static_cast<int>(shape.size()), shape.data()));
}

Fitter &Fitter::load(const Samples &samples, bool from_start) {
    for (const auto &bound : inputs)
        if (!subject.shared.count(bound.first))
            require(emfit_plan_input(get(), bound.first.c_str(), nullptr));

    const Sample &any = samples.front();
    Outputs joined;
    const auto append = [&](const std::string &name, const Numbers &more) {
        Numbers &all = joined[name];
        all.insert(all.end(), more.begin(), more.end());
    };
    bool is_dense = true, is_weighted = false;
    ends = {0};
    for (const auto &[data, start, columns] : samples) {
        is_dense = is_dense && data.n() == subject.size.rows;
        is_weighted = is_weighted || !data.weights.empty();
        ends.push_back(ends.back() + data.n());
        append("values", data.values);
        append("sample_weight", data.weights.empty() ? Numbers(data.n(), 1) : data.weights);
        for (const auto &[name, column] : columns)
            append(name, column.values);
        for (const auto &[name, block] : start)
            append(name, block);
    }

    const auto problems = static_cast<int64_t>(samples.size());
    const int64_t sets = is_dense ? problems : 1, rows = ends.back() / sets;
    using Lengths = std::vector<int64_t>;
    const Lengths each_row = is_dense ? Lengths{sets, rows} : Lengths{rows};
    keep("values", joined["values"],
         is_dense ? Lengths{sets, rows, any.data.d} : Lengths{rows, any.data.d},
         subject.has(OfComplex));
    if (!is_dense)
        input("offsets", emfit_dense_1d(ends.data(), EMFIT_INT64, problems + 1));
    if (is_weighted)
        keep("sample_weight", joined["sample_weight"], each_row);
    for (const auto &[name, column] : any.columns)
        keep(name, joined[name], name == "design" ? Lengths{sets, rows, column.d} : each_row);
    for (const Block &block : subject.blocks) {
        if (!from_start || block.range == Derived)
            continue;
        const emfit_array array = describe(block.name);
        keep("start_" + block.name, joined[block.name], {array.shape, array.shape + array.rank});
    }
    return *this;
}

std::vector<Outputs> Fitter::solve(const Texts &more) {
    Texts names = {"status",     "reason", "reason_feature", "n",
                   "iterations", "loglik", "objective",      "bic"};
    for (const Block &block : subject.blocks)
        names.push_back(block.name);
    names.insert(names.end(), more.begin(), more.end());
    return collect(names);
}

} // namespace cases
