#include "command.h"

#include <algorithm>
#include <cstring>

namespace {

constexpr int PROBLEMS = 3, ROWS = 30, COLUMNS = 2;

// Whole numbers that every type can hold.
double element(int problem, int row, int column) {
    return static_cast<int>(8 * sample((problem * ROWS + row) * COLUMNS + column));
}

template <typename Type>
std::string bytes_of(double value, bool big_endian = false) {
    const auto typed = static_cast<Type>(value);
    std::string bytes(sizeof typed, '\0');
    std::memcpy(bytes.data(), &typed, sizeof typed);
    if (big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        std::reverse(bytes.begin(), bytes.end());
    return bytes;
}

template <typename Type>
std::string elements(bool big_endian = false, bool fortran = false) {
    std::string data;
    for (int i = 0; i < PROBLEMS * ROWS * COLUMNS; i++)
        data +=
            bytes_of<Type>(fortran ? element(i % PROBLEMS, i / PROBLEMS % ROWS, i / PROBLEMS / ROWS)
                                   : element(i / COLUMNS / ROWS, i / COLUMNS % ROWS, i % COLUMNS),
                           big_endian);
    return data;
}

class Npy : public Command {
  protected:
    void SetUp() override {
        Command::SetUp();
        std::string table = "key,x1,x2\n";
        for (int i = 0; i < PROBLEMS * ROWS; i++)
            table += std::to_string(i / ROWS + 1) + "," +
                     std::to_string(element(i / ROWS, i % ROWS, 0)) + "," +
                     std::to_string(element(i / ROWS, i % ROWS, 1)) + "\n";
        write("a.csv", table);
    }

    void expect_same_fits(const std::string &arguments, const std::string &reference) {
        const Csv result = fit(arguments), expected = fit(reference);
        EXPECT_EQ(result.header, expected.header);
        ASSERT_EQ(result.rows.size(), expected.rows.size());
        for (size_t row = 0; row < result.rows.size(); row++)
            EXPECT_EQ(result.fit(row), expected.fit(row)) << arguments;
    }

    template <typename Type>
    void expect_type_is_read(const std::string &type) {
        for (const bool big_endian : {false, true})
            for (const bool fortran : {false, true}) {
                SCOPED_TRACE(testing::Message() << type << " " << big_endian << fortran);
                write("a.npy", npy((big_endian ? ">" : "<") + type, "3, 30, 2",
                                   elements<Type>(big_endian, fortran), fortran));
                expect_same_fits("a.npy", "a.csv --by key");
                expect_same_fits("a.npy --columns 2", "a.csv --by key --columns x2");
            }
    }

    void expect_error(const std::string &content, const std::string &cause) {
        write("a.npy", content);
        expect_refusal("a.npy", {"a.npy", cause});
    }
};

TEST_F(Npy, EveryTypeAndOrder) {
    expect_type_is_read<double>("f8");
    expect_type_is_read<float>("f4");
    expect_type_is_read<int64_t>("i8");
    expect_type_is_read<int32_t>("i4");
    expect_type_is_read<uint16_t>("u2");
    expect_type_is_read<int8_t>("i1");
}

TEST_F(Npy, NegativeAndHalfPrecisionValues) {
    write("a.npy", npy("<i2", "2,", bytes_of<int16_t>(-300) + bytes_of<int16_t>(100)));
    EXPECT_NEAR(fit("a.npy -k 1").number("mean_1"), -100, 1e-12);
    // 1.5 and -4.
    write("a.npy", npy("<f2", "2,", bytes_of<uint16_t>(0x3E00) + bytes_of<uint16_t>(0xC400)));
    EXPECT_NEAR(fit("a.npy -k 1").number("mean_1"), -1.25, 1e-12);
}

TEST_F(Npy, EveryVersionAndAPipe) {
    for (const char version : {'\1', '\2', '\3'}) {
        write("a.npy", npy("<f8", "3, 30, 2", elements<double>(), false, version));
        expect_same_fits("- < a.npy", "a.csv --by key");
    }
    EXPECT_THAT(fit("a.npy").column("id"), ElementsAre("1", "2", "3"));
    EXPECT_THAT(fit("a.npy").text("model"), testing::EndsWith(" columns=x1,x2"));
    expect_refusal("a.npy --rows", {"3-D", "--rows"});
}

TEST_F(Npy, TwoDimensionsAreOneProblemOrRows) {
    write("a.npy", npy("<f8", "90, 2", elements<double>()));
    expect_same_fits("a.npy", "a.csv --columns x1,x2");
    expect_same_fits("a.npy --sample-weight 2", "a.csv --columns x1 --sample-weight x2");
    expect_same_fits("a.npy --by 2 -k 1", "a.csv --columns x1 --by x2 -k 1");
    EXPECT_THAT(fit("a.npy a.csv --columns x1").column("id"), ElementsAre("a.npy", "a.csv"));

    const std::string columns = elements<double>(false, true);
    write("rows.npy", npy("<f8", "3, 30", columns.substr(0, columns.size() / 2), true));
    expect_same_fits("rows.npy --rows", "a.csv --by key --columns x1");
}

TEST_F(Npy, ComplexValuesInEveryTypeAndOrder) {
    std::string table = "key,z\n";
    for (int i = 0; i < PROBLEMS * ROWS; i++)
        table += std::to_string(i / ROWS) + "," + std::to_string(element(i / ROWS, i % ROWS, 0)) +
                 "+" + std::to_string(element(i / ROWS, i % ROWS, 1)) + "j\n";
    write("z.csv", table);
    const Csv expected = table_of("fit signals z.csv --by key");
    const std::pair<const char *, std::string> forms[] = {{"<c16", elements<double>()},
                                                          {">c16", elements<double>(true)},
                                                          {"<c8", elements<float>()},
                                                          {">c8", elements<float>(true)}};
    for (const auto &[type, data] : forms) {
        write("batch.npy", npy(type, "3, 30, 1", data));
        write("rows.npy", npy(type, "3, 30", data));
        for (const std::string file : {"batch.npy", "batch.npy --columns 1", "rows.npy --rows"})
            EXPECT_EQ(table_of("fit signals " + file).fit(2), expected.fit(2)) << type << file;
    }
}

TEST_F(Npy, DamagedAndUnusableFiles) {
    const std::string data = elements<double>();
    expect_error(npy("<f8", "181,", data), "180 of the array's 181");
    expect_error(npy("<f8", "180,", data).substr(0, 40), "damaged");
    expect_error(npy("<f8", "-1,", data), "damaged");
    expect_error(npy("<f8", "9999999999, 9999999999", data), "damaged");
    expect_error(npy("<f8", "180,", data, false, 4), "version 4");
    expect_error(npy("<c16", "90,", data), "gmm takes only real values");
    expect_error(npy("<c16", "91,", data), "90 of the array's 91");
    expect_error(npy("<c32", "45,", data), "<c32");
    expect_error(npy("|O", "90,", data), "|O");
    expect_error(replaced(npy("<f8", "180,", data), "'<f8'", "[(1)]"), "records");
    expect_error(npy("<f8", "1, 3, 30, 2", data), "4 dimensions");
    expect_error(npy("<f8", "", data), "0 dimensions");
    expect_error(npy("<f8", "999999999999, 0, 2", ""), "no rows");
    write("a.npy", npy("<f4", "1, 5000", std::string(20000, '\0')));
    expect_refusal("a.npy", {"5000 features"});
}

} // namespace
