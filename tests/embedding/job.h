// A caller's whole use of the library, from making a context on, as steps that can be repeated.
#pragma once

#include <emfit.h>
#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

struct Recipe {
    std::string model, analysis;
    std::string options = {}; // beyond its own: "name=value&name=value"
};

// Each model with each analysis that it has.
std::vector<Recipe> all_recipes();
std::ostream &operator<<(std::ostream &out, const Recipe &recipe);

// The bytes of each output, table and text.
using Results = std::map<std::string, std::string>;

// It draws a few small problems, and goes on to the recipe's analysis.
class Job {
  public:
    explicit Job(const Recipe &recipe);
    Job(const Job &) = delete;
    ~Job();

    // Takes the steps that are left, but for the last `spared`. It stops at one that fails.
    emfit_error advance(size_t spared = 0);
    // The same, but a failure throws.
    const Results &finish(size_t spared = 0);
    void repeat_last_step();
    // The outputs that the next step writes.
    const std::vector<std::string> &next_outputs() const;

    // Binds an output to zeros of its own.
    emfit_error add_output(const std::string &name);
    void unbind_outputs();
    std::vector<double> numbers(const std::string &output) const;
    std::string message() const;

    emfit_context *context = nullptr;
    emfit_plan *plan = nullptr;
    std::map<std::string, emfit_array> arrays;
    Results results;
    std::vector<std::string> blocks; // that a start has
    std::function<int()> on_rows = [] { return 0; };

  private:
    struct Step {
        std::function<emfit_error()> take;
        std::vector<std::string> outputs = {};
    };

    void set(const std::string &options);
    void call(const std::vector<std::string> &outputs, const std::function<emfit_error()> &call);
    void draw(const std::string &model);
    void predict(const std::string &model);
    void tabulate(bool rates);
    void tally_parts();
    void ask();
    emfit_error keep(const std::string &name, const char *text);

    std::vector<Step> steps;
    size_t next = 0;
    emfit_tally *tally = nullptr;
    std::vector<double> part, saved;
};

std::vector<std::string> split(const std::string &text, char separator);

// The call gave that error, with a message that holds `part`.
testing::AssertionResult gave(const Job &job, emfit_error error, emfit_error expected,
                              const std::string &part);
inline testing::AssertionResult refused(const Job &job, emfit_error error,
                                        const std::string &part) {
    return gave(job, error, EMFIT_ERROR_ARGUMENT, part);
}
testing::AssertionResult same(const Results &actual, const Results &expected);
