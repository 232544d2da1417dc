// Runs the real program in a folder of its own, and reads what it writes.
#ifndef EMFIT_TESTS_CLI_COMMAND_H
#define EMFIT_TESTS_CLI_COMMAND_H

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

using Texts = std::vector<std::string>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Csv {
  public:
    explicit Csv(const std::string &text);
    Texts column(const std::string &name) const;
    std::string text(const std::string &name, size_t row = 0) const;
    double number(const std::string &name, size_t row = 0) const;
    double sum(const std::string &name) const;
    // A row's cells from `status` to the last parameter: all that the fit decided.
    Texts fit(size_t row = 0) const;

    Texts header;
    std::vector<Texts> rows;
};

struct Outcome {
    int code;
    std::string out, err;
};

class Command : public testing::Test {
  protected:
    void SetUp() override;
    void TearDown() override;

    void write(const std::string &name, const std::string &content) const;
    std::string read(const std::string &name) const;
    Texts files() const;

    // A shell script for the folder, in which $EMFIT is the program.
    std::string script(const std::string &commands) const;
    Outcome shell(const std::string &commands) const;
    Outcome run(const std::string &arguments) const;
    // `emfit ARGUMENTS`, which must succeed.
    Csv table_of(const std::string &arguments) const;
    // `emfit ARGUMENTS` must exit with code 2, print no result, and say each of `causes`.
    void expect_usage_error(const std::string &arguments, const Texts &causes) const;
    // The same for `emfit fit gmm ARGUMENTS`.
    Csv fit(const std::string &arguments) const;
    void expect_refusal(const std::string &arguments, const Texts &causes) const;

    std::filesystem::path folder;
};

// Whether the program has a sanitizer, whose own memory defeats any cap or count.
extern const bool is_sanitized;

bool is_built(const std::string &name);
// The shell's word for a program of this build, and a space.
std::string program(const std::string &name);

// Evaluating a result's parameters must give that result again.
void expect_same_point(const Csv &again, const Csv &first);
// The words with a space between each two.
std::string joined(const Texts &words);
std::string replaced(std::string text, const std::string &from, const std::string &to);
// Value `index` of a fixed sequence with two overlapping clusters, in steps of 1/64.
double sample(int index);
// A table "well,x,y" with `rows` rows for each of `wells`, which are written as they are given.
std::string wells_table(const Texts &wells, int rows = 40);
// The bytes of a .npy file. `shape` is as Python writes it, without the brackets.
std::string npy(const std::string &type, const std::string &shape, const std::string &data,
                bool fortran = false, char version = 1);
std::string npy_of(const std::string &shape, const std::vector<double> &values);

#endif
