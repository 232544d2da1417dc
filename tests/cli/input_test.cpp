// Input that is packed, spread over a folder, or too long to be judged from its opening.
#include "command.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cstring>
#include <functional>
#include <random>

namespace {

// Enough short rows to pass the opening, which decides a table's form, by several blocks.
constexpr int MANY = 60000;

std::string lines(int count, const std::function<std::string(int)> &line) {
    std::string text;
    for (int i = 0; i < count; i++)
        text.append(line(i)).append("\n");
    return text;
}

std::string repeated(int count, const std::string &line) {
    return lines(count, [&](int) { return line; });
}

class Input : public Command {
  protected:
    // One k-means centre is the mean, which a test can work out for itself.
    Csv means(const std::string &arguments) const {
        return table_of("fit kmeans -k 1 --restarts 1 " + arguments);
    }

    void expect_quick_refusal(const std::string &feed, const std::string &cause) const {
        const std::string cap = is_sanitized ? "" : "ulimit -v 1000000; ";
        const Outcome outcome =
            shell(feed + " | (" + cap + "ulimit -t 10; \"$EMFIT\" fit gmm - --threads 1)");
        EXPECT_EQ(outcome.code, 2) << feed;
        EXPECT_THAT(outcome.err, HasSubstr(cause)) << feed;
    }

    // A child of this program would inherit its peak, so the shell starts it and leaves it to us.
    long peak_kilobytes(const std::string &arguments) const {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        const Outcome started = shell("\"$EMFIT\" fit kmeans -k 1 --restarts 1 --threads 1 -q "
                                      "--chunk 256 -o /dev/null " +
                                      arguments + " & echo $!");
        int status = -1;
        rusage usage{};
        wait4(std::stoi(started.out), &status, 0, &usage);
        prctl(PR_SET_CHILD_SUBREAPER, 0);
        EXPECT_EQ(status, 0) << arguments << ": " << read("../err");
        return usage.ru_maxrss;
    }
};

TEST_F(Input, GzipGivesTheSameResult) {
    write("a.csv", wells_table({"A1", "A2"}));
    write("a.npy", npy_of("2, 3, 1", {1, 2, 4, 8, 16, 32}));
    shell("gzip -k a.csv a.npy; (head -c 500 a.csv | gzip; tail -c +501 a.csv | gzip) > two.gz");
    const Csv plain = means("a.csv --by well");
    for (const std::string packed : {"a.csv.gz", "two.gz", "- < a.csv.gz"})
        EXPECT_EQ(means("--by well " + packed).rows, plain.rows) << packed;
    EXPECT_EQ(means("a.npy.gz").rows, means("a.npy").rows);
}

TEST_F(Input, DamagedGzipIsAnError) {
    write("a.csv", wells_table({"A1"}));
    write("a.npy", npy_of("20000,", std::vector<double>(20000, 1)));
    shell("gzip a.csv a.npy");
    for (const std::string name : {"a.csv.gz", "a.npy.gz"}) {
        std::string packed = read(name);
        for (const size_t lost : {size_t{1}, packed.size() / 2}) {
            write("cut.gz", packed.substr(0, packed.size() - lost));
            expect_refusal("cut.gz", {"cut.gz", "cut short"});
        }
        packed[packed.size() - 6] ^= 1;
        write("checksum.gz", packed);
        expect_refusal("checksum.gz", {"checksum.gz", "damaged"});
    }
}

TEST_F(Input, AFolderIsItsFilesInOrder) {
    shell("mkdir -p data/results");
    expect_refusal("data", {"holds no files"});
    write("data/b.csv", "x1\n1\n3\n");
    write("data/c.npy", npy_of("2, 2, 1", {5, 7, 9, 11}));
    write("data/a", "10\n20\n30\n");
    for (const std::string other : {".hidden", "b.csv.json", "b.csv~", "~$b.csv", "results/old"})
        write("data/" + other, "not\na table\n");
    const Csv result = means("data");
    EXPECT_THAT(result.column("id"),
                ElementsAre("data/a", "data/b.csv", "data/c.npy:1", "data/c.npy:2"));
    EXPECT_THAT(result.column("mean_1"), ElementsAre("20", "2", "6", "10"));
    EXPECT_EQ(means("data/").rows, result.rows);
    EXPECT_EQ(run("fit kmeans data -k 1 -o data/results/fits.csv").code, 0);

    shell("ln -s data/b.csv link.csv");
    for (const std::string output : {"-o data/fits.csv", "-o link.csv", "--trace data/trace.csv"})
        expect_refusal("data " + output, {"is in the folder data"});
    EXPECT_EQ(read("data/b.csv"), "x1\n1\n3\n");
    expect_refusal("data > data/out.csv", {"standard output is in the folder data"});
    write("data/notes.md", "Plates\nof May\n");
    expect_refusal("data", {"data/notes.md"});
}

TEST_F(Input, AFolderMayHaveMoreFilesThanCanBeOpen) {
    shell("mkdir data");
    constexpr int FILES = 200;
    for (int i = 0; i < FILES; i++)
        write("data/" + std::to_string(1000 + i),
              i % 3 ? npy_of("2,", {i - 1.0, i + 1.0}) : repeated(2, std::to_string(i)));
    const Csv result(shell("ulimit -n 40; \"$EMFIT\" fit kmeans -k 1 data --chunk 7").out);
    ASSERT_EQ(result.rows.size(), size_t{FILES});
    for (int i = 0; i < FILES; i++)
        EXPECT_NEAR(result.number("mean_1", i), i, 1e-9);
}

TEST_F(Input, ATotalRowIsNeverFittedUnasked) {
    const std::string table = "id,x\na,1\nb,2\nc,6\n";
    for (const std::string ending : {"Total,9\n", "SUM:,9\n\n", "Mean,3\nSD,2.6\n# end\n"}) {
        write("a.csv", table + ending);
        expect_refusal("a.csv", {"a.csv, line", "--totals skip"});
        EXPECT_EQ(means("a.csv --totals skip").text("n"), "3");
        EXPECT_NE(means("a.csv --totals keep").text("n"), "3");
    }
    write("a.csv", "rating,x\naverage,1\ngood,2\naverage,6\n");
    EXPECT_EQ(means("a.csv").text("n"), "3");
}

TEST_F(Input, PrintedNumbersNeverMakeAColumnVanish) {
    for (const std::string number : {"1,234.5", "1.234,5", "12 345", "1'234", "\u22121.5"}) {
        write("a.csv", "x;y\n" + repeated(3, "1;" + number));
        expect_refusal("a.csv", {"line 2, column y", number});
    }
    write("a.csv", "x;day;version\n" + repeated(3, "1;10.03.2024;1.2.3"));
    EXPECT_THAT(means("a.csv").text("model"), testing::EndsWith("columns=x"));
}

TEST_F(Input, NumbersAreCorrectlyRounded) {
    std::mt19937_64 random(1);
    Texts numbers = {"-0.5", "5.", ".5", "+7", "1e2", "12345678901e-3", "9007199254740993"};
    while (numbers.size() < 3000) {
        std::string digits = std::to_string(random() >> (numbers.size() / 50 % 60));
        numbers.push_back((random() % 2 ? "-" : "") + digits.insert(random() % digits.size(), "."));
    }
    write("a.csv", "x\n" + lines(3000, [&](int i) { return numbers[i]; }));
    ASSERT_EQ(run("fit kmeans -k 1 a.csv -o fit.csv").code, 0);
    const Csv shown = table_of("predict fit.csv a.csv --with-data");
    for (size_t i = 0; i < numbers.size(); i++)
        ASSERT_EQ(shown.number("value_x", i), std::strtod(numbers[i].c_str(), nullptr));
}

TEST_F(Input, AFaultInTheLastRowIsFoundWithItsLine) {
    const std::string line = "line " + std::to_string(MANY + 2);
    const std::pair<std::string, std::string> faults[] = {{"a;1.5;2.O", "'2.O' is not a number"},
                                                          {"a;1,5;2", "one decimal mark"},
                                                          {"a;1.5", "has 2 cells"},
                                                          {"\"a;1.5;2", "never closed"},
                                                          {"Total;1.5;2", "--totals"}};
    const std::string table = "id;x;y\r\n" + repeated(MANY, "a;1.5;2\r");
    for (const auto &[row, cause] : faults) {
        write("a.csv", table + row);
        expect_refusal("a.csv", {line, cause});
    }
}

TEST_F(Input, TheLastRowCanDecideWhatAColumnIs) {
    write("a.csv", "x;y\n" + repeated(MANY, "1,250;") + "1,25;7\n");
    const Outcome outcome = run("fit kmeans -k 1 a.csv");
    EXPECT_THAT(Csv(outcome.out).text("model"), HasSubstr("columns=x,y"));
    EXPECT_THAT(outcome.err, HasSubstr("a.csv, line 2, column y"));
    EXPECT_NEAR(means("a.csv --columns x").number("mean_1"), 1.25, 1e-12);

    write("a.csv", repeated(MANY / 20, "1.25" + std::string(100, '0') + ",2") + "1,2,3,4,10\n");
    const Csv rows = means("a.csv --rows");
    EXPECT_NEAR(rows.number("mean_1", MANY / 20 - 1), 1.625, 1e-12);
    EXPECT_NEAR(rows.number("mean_1", MANY / 20), 4, 1e-12);

    const std::string row = "1,2,-1,0.5" + std::string(10000, '0') + ",3,1,0,";
    write("a.csv", repeated(50, row + "2") + row + "2j\n");
    EXPECT_THAT(table_of("fit signals a.csv --rows -k 1").text("model"), HasSubstr("=complex"));
}

TEST_F(Input, QuotedLinesMayStraddleBlocks) {
    const auto row = [](int i) {
        return "\"k\"\"" + std::to_string(i / 1000) + "\",\"" + repeated(i % 40, "a,") + "\"," +
               std::to_string(i % 1000);
    };
    const std::string table = "id,note,x\n" + lines(10000, row);
    write("a.csv", table);
    const Csv result = means("a.csv --by id");
    EXPECT_EQ(result.text("id", 9), "k\"9");
    EXPECT_EQ(result.column("n"), Texts(10, "1000"));
    EXPECT_NEAR(result.sum("mean_1"), 4995, 1e-9);
    write("a.csv", table + "k,a,oops\n");
    expect_refusal("a.csv --by id", {"line " + std::to_string(10000 + 250 * 780 + 2) + ","});
}

// The keys are too many for one table in memory, and so is the gap between the two that match.
TEST_F(Input, AKeyThatReturnsAtTheEndJoinsItsProblem) {
    constexpr int KEYS = 70000;
    const auto row = [](int i) { return "k" + std::to_string(i) + ",1"; };
    write("a.csv", "id,x\n" + lines(KEYS, row) + "k3,5\n");
    const Outcome outcome = shell("\"$EMFIT\" fit kmeans -k 1 --restarts 1 a.csv --by id -o f.csv; "
                                  "sed -n '1p;5p' f.csv; wc -l < f.csv >&2");
    EXPECT_THAT(outcome.err, testing::EndsWith("\n" + std::to_string(KEYS + 1) + "\n"));
    EXPECT_EQ(Csv(outcome.out).text("n"), "2");
    EXPECT_EQ(Csv(outcome.out).text("mean_1"), "3");
}

TEST_F(Input, InterleavedRowsAreFittedAndPredictedAsGroupedOnesAre) {
    std::mt19937 random(2);
    Texts rows;
    // The first rows fix the order of first appearance as that of a sort.
    for (int i = 0; i < 600; i++) {
        const int place = i < 15 ? i : static_cast<int>(random() % 15);
        rows.push_back(std::to_string(place / 3) + "," + std::to_string(place % 3) + "," +
                       std::to_string(sample(i)));
    }
    write("mixed.csv", "id,track,x\n" + lines(600, [&](int i) { return rows[i]; }));
    shell("(head -1 mixed.csv; tail -n +2 mixed.csv | sort -s -t, -k1,2) > sorted.csv");
    const std::string options = " --by id --sequence track --max-iter 5 --restarts 1 --chunk 2";
    ASSERT_EQ(run("fit hmm mixed.csv sorted.csv -o fits.csv" + options).code, 0);
    const Csv fits(read("fits.csv"));
    for (size_t problem = 0; problem < 5; problem++)
        EXPECT_EQ(fits.fit(problem), fits.fit(problem + 5));
    const Csv shown = table_of("predict fits.csv sorted.csv mixed.csv --with-data --chunk 2");
    ASSERT_EQ(shown.rows.size(), 1200U);
    for (int i = 0; i < 600; i++) {
        EXPECT_EQ(shown.text("id", 600 + i), "mixed.csv:" + rows[i].substr(0, 1));
        EXPECT_EQ(shown.number("value_x", 600 + i), sample(i));
    }
}

TEST_F(Input, FortranOrderIsReadInPieces) {
    constexpr int PROBLEMS = 4500, ROWS = 3, COLUMNS = 2, COUNT = PROBLEMS * ROWS * COLUMNS;
    std::vector<double> by_rows(COUNT), by_columns(COUNT);
    for (int i = 0; i < COUNT; i++)
        by_rows[i] = by_columns[i / 6 + PROBLEMS * (i / 2 % ROWS + ROWS * (i % 2))] = sample(i);
    write("c.npy", npy_of("4500, 3, 2", by_rows));
    write("f.npy", replaced(npy_of("4500, 3, 2", by_columns), "False", "True "));
    for (const std::string options : {"", " --chunk 700", " --chunk 700 --columns 2"})
        EXPECT_EQ(means("f.npy" + options).rows, means("c.npy" + options).rows) << options;
}

// The command opens the pipe only when it has looked at the array, and reads the array after that.
TEST_F(Input, AnArrayThatChangesDuringTheRunIsAnError) {
    const std::pair<std::string, std::string> changes[] = {{"truncate -s 140", "cut short"},
                                                           {"touch -d yesterday", "changed"}};
    for (const auto &[change, cause] : changes) {
        write("a.npy", npy_of("9,", {1, 2, 3, 4, 5, 6, 7, 8, 9}));
        const Outcome outcome = shell("mkfifo pipe; (exec > pipe; " + change +
                                      " a.npy; seq 9) & \"$EMFIT\" fit gmm a.npy pipe -o fits.csv");
        EXPECT_EQ(outcome.code, 2);
        EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("a.npy"), HasSubstr(cause)));
        EXPECT_THAT(files(), ElementsAre("a.npy", "pipe"));
    }
}

TEST_F(Input, OnlyALongTableNeedsTheTemporaryFolder) {
    write("short.csv", "1\n2\n");
    write("long.csv", repeated(4 * MANY, "1"));
    const std::string fit = " \"$EMFIT\" fit kmeans -k 1 --restarts 1 ";
    EXPECT_EQ(shell("TMPDIR=absent" + fit + "short.csv").code, 0);
    const Outcome outcome = shell("TMPDIR=absent" + fit + "long.csv");
    EXPECT_EQ(outcome.code, 1);
    EXPECT_THAT(outcome.err, HasSubstr("absent (TMPDIR)"));
    EXPECT_EQ(shell("TMPDIR=." + fit + "long.csv").code, 0);
    EXPECT_THAT(files(), ElementsAre("long.csv", "short.csv"));
}

TEST_F(Input, PastALimitRefusalIsQuick) {
    expect_quick_refusal("tr '\\0' 1 < /dev/zero", "limit of 32 MiB");
    expect_quick_refusal("gzip -1 < /dev/zero", "NUL bytes");
    expect_quick_refusal("yes", "holds no numbers");
    expect_quick_refusal("yes ''", "holds no numbers");
    expect_quick_refusal("(seq 9; printf '\"'; yes)", "line 10: a cell is longer than 1 MiB");
    expect_quick_refusal("(yes 1 | head -1048577 | tr '\\n' ,)", "limit of 1,048,576 columns");
    write("vast.npy", npy("<f8", "999999999, 999999999", ""));
    expect_quick_refusal("cat vast.npy /dev/zero", "no room");
    expect_refusal("vast.npy", {"cut short"});
    write("wide.npy", npy("|u1", "1, 1048577", std::string(1048577, '\1')));
    expect_refusal("wide.npy", {"limit of 1048576", "--rows"});
}

TEST_F(Input, MemoryDoesNotGrowWithTheProblems) {
    if (is_sanitized)
        GTEST_SKIP();
    const char *asked = std::getenv("EMFIT_INPUT_PROBLEMS");
    const int fewer = asked ? std::atoi(asked) : 4000;
    const Texts forms = {"long.csv --by id",  "long.gz --by id", "- --rows < rows.csv", "c.npy",
                         "f.npy --columns 2", "c.npy f.npy"};
    std::vector<long> peaks;
    for (const int count : {fewer, 10 * fewer}) {
        const std::string shape = std::to_string(count) + ", 20, 2";
        const auto group = [](int i) { return repeated(20, std::to_string(~i) + ",1,2"); };
        write("long.csv", "id,x,y\n" + lines(count, group));
        write("rows.csv", repeated(count, "a" + replaced(repeated(40, ",1"), "\n", "")));
        write("c.npy", npy("<f8", shape, std::string(size_t{320} * count, '\0')));
        write("f.npy", npy(">i4", shape, std::string(size_t{160} * count, '\1'), true));
        shell("gzip -1 < long.csv > long.gz");
        for (const std::string &form : forms)
            peaks.push_back(peak_kilobytes(form));
    }
    // Held whole, the larger input's numbers would take 12,500 more.
    for (size_t i = 0; i < forms.size(); i++)
        EXPECT_LT(peaks[forms.size() + i] - peaks[i], 5000) << forms[i] << ": " << peaks[i];
}

} // namespace
