// A context and a plan, with the arrays that are bound to it. A call that the library refuses
// throws its message; tests of errors make their calls on get().
#pragma once

#include "mixture.h"

#include <emfit.h>

#include <map>
#include <memory>

using Outputs = std::map<std::string, Numbers>;

class Plan {
  public:
    // Options of either scope: "k=3 algorithm=em threads=2".
    explicit Plan(const std::string &options = "", const char *model = "gmm");

    Plan &set(const std::string &options);
    Plan &set(const std::string &name, const std::string &value);
    Plan &set(const std::string &name, double value);
    // Sets `k` and `covariance`.
    Plan &shape(Covariance covariance, int k);
    // One start for all problems, or one each. These also set the shape.
    Plan &start(const Mixture &mixture);
    Plan &starts(const std::vector<Mixture> &mixtures);
    Plan &name_features(const std::vector<const char *> &names);
    Plan &trace(int rows);
    Plan &first_problem(int64_t index);
    Plan &ragged();

    Fit fit(const Data &data);
    Fits fit(const Batch &batch);

    // The steps of `fit`, between which a test may bind arrays of its own.
    Plan &bind(const Batch &batch);
    Plan &input(const std::string &name, const emfit_array &array);
    Plan &bind_outputs();
    Plan &output(const std::string &name, const emfit_array &array);
    Fits run();
    Fits results() const;
    // Fits what is bound, for any model, and gives each problem's outputs of those names.
    std::vector<Outputs> collect(const std::vector<std::string> &names);

    // Predicts for what is bound, and gives the whole batch's outputs of those names.
    Outputs predict(const std::vector<std::string> &names);

    emfit_array describe(const std::string &name);
    std::string message() const;
    emfit_plan *get() const;
    emfit_context *context() const;
    void require(emfit_error error) const;

    // As last bound, by name.
    std::map<std::string, emfit_array> inputs, outputs;

    // What bind_outputs fills the outputs with.
    static constexpr double unwritten = -12345;

  private:
    void own_outputs(const std::vector<std::string> &names);
    void own_input(const std::string &name, Numbers numbers, const std::vector<int64_t> &shape);
    void bind_starts(const std::vector<Mixture> &mixtures, const std::vector<int64_t> &batch_axis);
    Covariance covariance() const;
    Numbers slice(const std::string &name, int64_t index, int64_t slices) const;
    Mixture read_mixture(const std::string &prefix, int64_t index, int64_t count) const;

    std::unique_ptr<emfit_context, void (*)(emfit_context *)> owned_context;
    std::unique_ptr<emfit_plan, void (*)(emfit_plan *)> owned_plan;
    std::map<std::string, Numbers> storage;
    std::vector<int64_t> offsets;
    int trace_rows = 0;
    int64_t first = 0;
    bool always_ragged = false;
};

// Text that reads back as the same number.
std::string text_of(double number);
std::string text_of(const Numbers &list);
int64_t elements_of(const emfit_array &array);
