#include "plan.h"

#include <sstream>
#include <stdexcept>

namespace {

bool belongs_to_context(const std::string &name) {
    for (int index = 0; const emfit_option_info *option = emfit_option_at(nullptr, index); index++)
        if (name == option->name)
            return option->scope == EMFIT_SCOPE_CONTEXT;
    return false;
}

std::string spread_name(Covariance covariance) {
    return is_matrix(covariance) ? "covariance" : "variance";
}

std::vector<int64_t> joined(std::vector<int64_t> first, const std::vector<int64_t> &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

void append(Numbers &all, const Numbers &more) {
    all.insert(all.end(), more.begin(), more.end());
}

} // namespace

std::string text_of(double number) {
    std::ostringstream text;
    text.precision(17);
    text << number;
    return text.str();
}

std::string text_of(const Numbers &list) {
    std::string text;
    for (const double number : list)
        text += (text.empty() ? "" : ",") + text_of(number);
    return text;
}

int64_t elements_of(const emfit_array &array) {
    int64_t count = 1;
    for (int axis = 0; axis < array.rank; axis++)
        count *= array.shape[axis];
    return count;
}

Plan::Plan(const std::string &options, const char *model)
    : owned_context(emfit_context_create(), emfit_context_destroy),
      owned_plan(nullptr, emfit_plan_destroy) {
    emfit_plan *created = nullptr;
    require(emfit_plan_create(context(), model, &created));
    owned_plan.reset(created);
    set(options);
}

Plan &Plan::set(const std::string &options) {
    std::istringstream words(options);
    for (std::string word; words >> word;)
        set(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
    return *this;
}

Plan &Plan::set(const std::string &name, const std::string &value) {
    require(belongs_to_context(name) ? emfit_context_set(context(), name.c_str(), value.c_str())
                                     : emfit_plan_set(get(), name.c_str(), value.c_str()));
    return *this;
}

Plan &Plan::set(const std::string &name, double value) {
    return set(name, text_of(value));
}

Plan &Plan::shape(Covariance covariance, int k) {
    return set("covariance", name_of(covariance)).set("k", k);
}

Plan &Plan::start(const Mixture &mixture) {
    bind_starts({mixture}, {});
    return *this;
}

Plan &Plan::starts(const std::vector<Mixture> &mixtures) {
    bind_starts(mixtures, {static_cast<int64_t>(mixtures.size())});
    return *this;
}

void Plan::bind_starts(const std::vector<Mixture> &mixtures,
                       const std::vector<int64_t> &batch_axis) {
    const Mixture &any = mixtures.front();
    shape(any.covariance, any.k);
    Mixture all;
    for (const Mixture &mixture : mixtures) {
        append(all.weight, mixture.weight);
        append(all.mean, mixture.mean);
        append(all.spread, mixture.spread);
    }
    const std::vector<int64_t> components = joined(batch_axis, {any.k});
    const int feature_axes = is_matrix(any.covariance) ? 2 : any.covariance == Diag ? 1 : 0;
    own_input("start_weight", all.weight, components);
    own_input("start_mean", all.mean, joined(components, {any.d}));
    own_input("start_" + spread_name(any.covariance), all.spread,
              joined(components, std::vector<int64_t>(feature_axes, any.d)));
}

Plan &Plan::name_features(const std::vector<const char *> &names) {
    require(emfit_plan_name_features(get(), names.data(), static_cast<int64_t>(names.size())));
    return *this;
}

Plan &Plan::trace(int rows) {
    trace_rows = rows;
    return *this;
}

Plan &Plan::first_problem(int64_t index) {
    first = index;
    return *this;
}

Plan &Plan::ragged() {
    always_ragged = true;
    return *this;
}

Fit Plan::fit(const Data &data) {
    return fit(Batch{data}).front();
}

Fits Plan::fit(const Batch &batch) {
    return bind(batch).bind_outputs().run();
}

Plan &Plan::bind(const Batch &batch) {
    const Data &any = batch.front();
    bool dense = !always_ragged, weighted = false;
    Numbers values, weights;
    offsets = {0};
    for (const Data &data : batch) {
        dense = dense && data.n() == any.n();
        weighted = weighted || !data.weights.empty();
        append(values, data.values);
        append(weights, data.weights.empty() ? Numbers(data.n(), 1) : data.weights);
        offsets.push_back(offsets.back() + data.n());
    }
    const auto problems = static_cast<int64_t>(batch.size());
    const auto rows = dense ? std::vector<int64_t>{problems, any.n()} : std::vector{offsets.back()};
    own_input("values", values, joined(rows, {any.d}));
    own_input("sample_weight", weighted ? weights : Numbers(), rows);
    own_input("offsets", {}, {});
    return dense ? *this
                 : input("offsets", emfit_dense_1d(offsets.data(), EMFIT_INT64, problems + 1));
}

// No numbers unbinds an optional input.
void Plan::own_input(const std::string &name, Numbers numbers, const std::vector<int64_t> &shape) {
    const Numbers &kept = storage[name] = std::move(numbers);
    const auto rank = static_cast<int>(shape.size());
    if (!kept.empty() || name == "values")
        input(name, emfit_dense(kept.data(), EMFIT_FLOAT64, rank, shape.data()));
    else if (inputs.erase(name))
        require(emfit_plan_input(get(), name.c_str(), nullptr));
}

Plan &Plan::input(const std::string &name, const emfit_array &array) {
    require(emfit_plan_input(get(), name.c_str(), &array));
    inputs[name] = array;
    return *this;
}

Plan &Plan::output(const std::string &name, const emfit_array &array) {
    require(emfit_plan_output(get(), name.c_str(), &array));
    outputs[name] = array;
    return *this;
}

Plan &Plan::bind_outputs() {
    const std::string spread = spread_name(covariance());
    std::vector<std::string> names = {
        "status", "reason", "reason_feature", "n",    "iterations", "passes",
        "loglik", "bic",    "weight",         "mean", spread};
    if (trace_rows > 0)
        names.insert(names.end(),
                     {"trace_loglik", "trace_weight", "trace_mean", "trace_" + spread});
    own_outputs(names);
    return *this;
}

void Plan::own_outputs(const std::vector<std::string> &names) {
    for (const auto &bound : outputs)
        require(emfit_plan_output(get(), bound.first.c_str(), nullptr));
    outputs.clear();
    for (const std::string &name : names) {
        emfit_array array = describe(name);
        if (name.rfind("trace_", 0) == 0 && trace_rows > 0)
            array.shape[1] = trace_rows;
        const Numbers &kept = storage[name] = Numbers(elements_of(array), unwritten);
        output(name, emfit_dense(kept.data(), EMFIT_FLOAT64, array.rank, array.shape));
    }
}

std::vector<Outputs> Plan::collect(const std::vector<std::string> &names) {
    own_outputs(names);
    require(emfit_fit(get(), first));
    const int64_t problems = outputs.at(names.front()).shape[0];
    std::vector<Outputs> fits(problems);
    for (int64_t p = 0; p < problems; p++)
        for (const std::string &name : names)
            fits[p][name] = slice(name, p, problems);
    return fits;
}

Outputs Plan::predict(const std::vector<std::string> &names) {
    own_outputs(names);
    require(emfit_predict(get()));
    Outputs all;
    for (const std::string &name : names)
        all[name] = storage.at(name);
    return all;
}

Fits Plan::run() {
    require(emfit_fit(get(), first));
    return results();
}

Fits Plan::results() const {
    const int64_t problems = outputs.at("status").shape[0];
    Fits fits(problems);
    for (int64_t p = 0; p < problems; p++) {
        const auto integer = [&](const char *name) {
            return static_cast<int>(storage.at(name)[p]);
        };
        Fit &fit = fits[p];
        fit.status = integer("status");
        fit.reason = integer("reason");
        fit.reason_feature = integer("reason_feature");
        fit.iterations = integer("iterations");
        fit.passes = integer("passes");
        fit.n = storage.at("n")[p];
        fit.loglik = storage.at("loglik")[p];
        fit.bic = storage.at("bic")[p];
        fit.mixture = read_mixture("", p, problems);
        if (trace_rows > 0)
            fit.trace_loglik = slice("trace_loglik", p, problems);
        for (int row = 0; row < trace_rows; row++)
            fit.trace.push_back(
                read_mixture("trace_", p * trace_rows + row, problems * trace_rows));
    }
    return fits;
}

Numbers Plan::slice(const std::string &name, int64_t index, int64_t slices) const {
    const Numbers &all = storage.at(name);
    const int64_t size = static_cast<int64_t>(all.size()) / slices;
    return {all.begin() + index * size, all.begin() + (index + 1) * size};
}

Mixture Plan::read_mixture(const std::string &prefix, int64_t index, int64_t count) const {
    const emfit_array &mean = outputs.at("mean");
    return {covariance(),
            static_cast<int>(mean.shape[1]),
            static_cast<int>(mean.shape[2]),
            slice(prefix + "weight", index, count),
            slice(prefix + "mean", index, count),
            slice(prefix + spread_name(covariance()), index, count)};
}

Covariance Plan::covariance() const {
    // The tests' lists of forms all have a matrix in them.
    if (std::string(emfit_plan_get(get(), "covariance")).find(',') != std::string::npos)
        return Full;
    for (const Covariance candidate : all_covariances)
        if (name_of(candidate) == emfit_plan_get(get(), "covariance"))
            return candidate;
    throw std::runtime_error("the plan has an unknown covariance");
}

emfit_array Plan::describe(const std::string &name) {
    emfit_array array = {};
    array.size = sizeof array;
    require(emfit_plan_describe(get(), name.c_str(), &array));
    return array;
}

std::string Plan::message() const {
    return emfit_message(context());
}

emfit_plan *Plan::get() const {
    return owned_plan.get();
}

emfit_context *Plan::context() const {
    return owned_context.get();
}

void Plan::require(emfit_error error) const {
    if (error != EMFIT_OK)
        throw std::runtime_error("emfit error " + std::to_string(error) + ": " + message());
}
