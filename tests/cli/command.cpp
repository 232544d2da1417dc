#include "command.h"

#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <random>
#include <sstream>

// The tests are linked as the program is, but compiled alike in every build.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" __attribute__((weak)) void __sanitizer_print_stack_trace();
const bool is_sanitized = __sanitizer_print_stack_trace != nullptr;

// Found at run time, so that this file compiles alike in every build folder.
static std::filesystem::path beside_tests(const std::string &name) {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

bool is_built(const std::string &name) {
    return std::filesystem::exists(beside_tests(name));
}

std::string program(const std::string &name) {
    return "'" + beside_tests(name).string() + "' ";
}

Csv::Csv(const std::string &text) {
    Texts row(1);
    bool quoted = false;
    for (size_t i = 0; i < text.size(); i++) {
        if (text[i] == '"' && !(quoted && text[i + 1] == '"')) {
            quoted = !quoted;
        } else if (text[i] == ',' && !quoted) {
            row.emplace_back();
        } else if (text[i] == '\n' && !quoted) {
            (header.empty() ? header : rows.emplace_back()) = row;
            row = Texts(1);
        } else {
            row.back() += text[i];
            i += text[i] == '"';
        }
    }
}

std::string Csv::text(const std::string &name, size_t row) const {
    return rows.at(row).at(std::find(header.begin(), header.end(), name) - header.begin());
}

Texts Csv::column(const std::string &name) const {
    Texts cells;
    for (size_t row = 0; row < rows.size(); row++)
        cells.push_back(text(name, row));
    return cells;
}

double Csv::number(const std::string &name, size_t row) const {
    return std::stod(text(name, row));
}

double Csv::sum(const std::string &name) const {
    double total = 0;
    for (size_t row = 0; row < rows.size(); row++)
        total += number(name, row);
    return total;
}

Texts Csv::fit(size_t row) const {
    return {rows.at(row).begin() + 1, rows.at(row).end() - 2};
}

void Command::SetUp() {
    std::string name = testing::TempDir() + "emfit-cli-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = std::filesystem::path(name) / "work";
    std::filesystem::create_directory(folder);
}

void Command::TearDown() {
    std::filesystem::remove_all(folder.parent_path());
}

void Command::write(const std::string &name, const std::string &content) const {
    std::ofstream(folder / name, std::ios::binary) << content;
}

std::string Command::read(const std::string &name) const {
    std::ostringstream content;
    content << std::ifstream(folder / name, std::ios::binary).rdbuf();
    return content.str();
}

Texts Command::files() const {
    Texts names;
    for (const auto &entry : std::filesystem::directory_iterator(folder))
        names.push_back(entry.path().filename());
    std::sort(names.begin(), names.end());
    return names;
}

std::string Command::script(const std::string &commands) const {
    return "cd '" + folder.string() + "'; EMFIT=" + program("emfit") + "; " + commands;
}

Outcome Command::shell(const std::string &commands) const {
    const int status =
        std::system(script("(" + commands + ") </dev/null >../out 2>../err").c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read("../out"), read("../err")};
}

Outcome Command::run(const std::string &arguments) const {
    return shell("\"$EMFIT\" " + arguments);
}

Csv Command::table_of(const std::string &arguments) const {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.code, 0) << arguments << ": " << outcome.err;
    return Csv(outcome.out);
}

void Command::expect_usage_error(const std::string &arguments, const Texts &causes) const {
    SCOPED_TRACE(arguments);
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.code, 2) << outcome.err;
    EXPECT_EQ(outcome.out, "");
    for (const std::string &cause : causes)
        EXPECT_THAT(outcome.err, HasSubstr(cause));
}

Csv Command::fit(const std::string &arguments) const {
    return table_of("fit gmm " + arguments);
}

void Command::expect_refusal(const std::string &arguments, const Texts &causes) const {
    expect_usage_error("fit gmm " + arguments, causes);
}

void expect_same_point(const Csv &again, const Csv &first) {
    ASSERT_EQ(again.header, first.header);
    ASSERT_EQ(again.column("id"), first.column("id"));
    for (size_t row = 0; row < first.rows.size(); row++)
        for (size_t column = 4; column + 2 < first.header.size(); column++) {
            const std::string &name = first.header[column];
            EXPECT_NEAR(again.number(name, row), first.number(name, row), 1e-9) << name;
        }
}

std::string joined(const Texts &words) {
    std::string text;
    for (const std::string &word : words)
        text.append(text.empty() ? "" : " ").append(word);
    return text;
}

std::string replaced(std::string text, const std::string &from, const std::string &to) {
    for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    return text;
}

double sample(int index) {
    std::mt19937 random(index);
    double sum = 0;
    for (int i = 0; i < 4; i++)
        sum += static_cast<double>(random() % 128);
    return sum / 64 + (index / 2 % 3 == 0 ? 6 : 0);
}

std::string wells_table(const Texts &wells, int rows) {
    std::string text = "well,x,y\n";
    int index = 0;
    for (const std::string &well : wells)
        for (int row = 0; row < rows; row++, index += 2)
            text += well + "," + std::to_string(sample(index)) + "," +
                    std::to_string(sample(index + 1)) + "\n";
    return text;
}

std::string npy(const std::string &type, const std::string &shape, const std::string &data,
                bool fortran, char version) {
    std::string header = "{'descr': '" + type +
                         "', 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': (" +
                         shape + "), }";
    const size_t prefix = version == 1 ? 10 : 12;
    header.resize(127 - prefix, ' ');
    std::string file = std::string("\x93NUMPY") + version + '\0' + static_cast<char>(128 - prefix);
    file.resize(prefix, '\0');
    return file + header + "\n" + data;
}

std::string npy_of(const std::string &shape, const std::vector<double> &values) {
    return npy(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? ">f8" : "<f8", shape,
               {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(double)});
}
