#include "command.h"

#include <regex>

namespace {

// Each form of a file must give the fit of the clean one.
class Table : public Command {
  protected:
    void expect_same(const std::string &content, const std::string &options = "") {
        SCOPED_TRACE(content.substr(0, 120));
        write("clean.csv", clean);
        write("a.csv", content);
        const Csv result = fit("a.csv " + options);
        ASSERT_EQ(result.rows.size(), 1U);
        EXPECT_EQ(result.fit(), fit("clean.csv").fit());
    }

    void expect_error(const std::string &content, const Texts &causes,
                      const std::string &options = "") {
        write("a.csv", content);
        expect_refusal("a.csv " + options, causes);
    }

    // Puts the row's number, from `first` on, and `after` before each row.
    std::string numbered(int first, const std::string &after) const {
        std::string text;
        std::istringstream lines(body);
        for (std::string line; std::getline(lines, line);)
            text.append(std::to_string(first++)).append(after).append(line).append("\n");
        return text;
    }

    const std::string clean = replaced(wells_table({"A1"}), "A1,", "").substr(5);
    const std::string body = clean.substr(4);
};

TEST_F(Table, Separators) {
    for (const char *separator : {"\t", ";", " ", "   ", " \t ", ", ", " ; ", ",\t"})
        expect_same(replaced(clean, ",", separator), "--columns x,y");
    expect_same("sep=|\n" + replaced(clean, ",", "|"));
    expect_same(replaced(clean, ",", ";"), "--separator semicolon");
    expect_same(replaced(clean, "\n", ",\n"));
}

TEST_F(Table, DecimalCommas) {
    for (const char *separator : {";", "\t", " "}) {
        expect_same(replaced(replaced(clean, ",", separator), ".", ","));
        expect_same(replaced(replaced(body, ",", separator), ".", ","));
    }
}

TEST_F(Table, AmbiguousCommasNeedAnOption) {
    expect_error("x\n1,5\n2,25\n4\n", {"line 1", "--decimal comma"});
    EXPECT_NEAR(fit("a.csv -k 1 --decimal comma").number("mean_1"), 7.75 / 3, 1e-12);
    expect_error("id;x\na;1,250\nb;2,750\n", {"line 2", "'1,250'", "thousands"});
    EXPECT_NEAR(fit("a.csv -k 1 --decimal comma").number("mean_1"), 2, 1e-12);
    expect_error("id;x\na;1,25\nb;2.75\n", {"line 2", "line 3", "one decimal mark"});
    expect_error("id;x\na;1.25\nb;2.75\n", {"line 2", "has a point"}, "--decimal comma");
}

TEST_F(Table, LineEndsMarksAndQuotes) {
    expect_same("\xEF\xBB\xBF" + replaced(clean, "\n", "\r\n"), "--columns x,y");
    expect_same(replaced(clean, "\n", "\r"));
    expect_same(clean.substr(0, clean.size() - 1));
    expect_same(std::regex_replace(clean, std::regex("[^,\n]+"), "\"$&\""));
    expect_same(std::regex_replace(clean, std::regex("[0-9.]+"), "+$&E+00"));
}

TEST_F(Table, TitlesCommentsAndEmptyRows) {
    for (const char *title : {"Plate 7\n\n", "Plate 7,\n,\n", "# run 3, 2024\n# by, me\n"})
        expect_same(title + clean, "--columns x,y");
    expect_same("Plate 7\n" + body);
    expect_same("A title of many words\n" + replaced(clean, ",", " "), "--columns x,y");
    expect_same("Rows,40\nUser,me\n\n" + wells_table({"A1"}), "--columns x,y");
    expect_same("1,2\n3,4\n" + clean, "--skip 2");
    expect_same(replaced(clean, "\n", "\n\n , \n") + "# the end\n");
    write("a.csv", "Plate 7\n" + clean);
    EXPECT_THAT(run("fit gmm a.csv").err, HasSubstr("a.csv down to line 1"));
}

TEST_F(Table, Headers) {
    expect_same(body, "--columns x1,2");
    expect_same(" X ,\" y\"\n" + body, "--columns 'x, Y'");
    expect_same("# x y\n" + replaced(body, ",", " "), "--columns x,y");
    expect_same("2023,2024\n" + body, "--header --columns 2023,2024");
    expect_error("0,1\n" + body, {"line 1", "--header or --no-header"});
    EXPECT_EQ(fit("a.csv --no-header").text("n"), "41");
    expect_error("x,y\ncm,kg\n" + body, {"line 2", "'cm'"});
    expect_error("x,2024\n" + body, {"line 1", "--header"});
}

TEST_F(Table, RowNumbersAreLeftOut) {
    expect_same(",x,y\n" + numbered(0, ","));
    expect_same(",0,1\n" + numbered(0, ","));
    expect_same("\"\",\"x\",\"y\"\n" + numbered(1, ","));
    expect_same("Unnamed: 0,x,y\n" + numbered(0, ","));
    expect_same("x y\n" + replaced(numbered(1, " "), ",", " "), "--columns x,y");
}

TEST_F(Table, TextColumnsAreLeftOut) {
    for (const char *label : {"A1", "5\" disk", "\"two\nlines, \"\"quoted\"\"\"", "at 1 2 3 4 pm"})
        expect_same(wells_table({label}));
}

TEST_F(Table, StandardInput) {
    write("a.csv", clean);
    const Csv piped(shell("cat a.csv | \"$EMFIT\" fit gmm -").out);
    EXPECT_EQ(piped.text("id"), "stdin");
    EXPECT_EQ(piped.fit(), fit("a.csv").fit());
}

TEST_F(Table, ATypingErrorIsNeverSkipped) {
    expect_error(clean + "1.5,2.O\n", {"a.csv, line 42, column y", "'2.O' is not a number"});
    expect_error("x,y\r\n\r\n1,2\r\n3,four\r\n", {"line 4, column y"});
    expect_error("x\n1.2.3\n4\n5\n", {"line 2", "'1.2.3'"});
    expect_error("id,x\na,about 1\nb,2\nc,4\n", {"line 2", "'about 1' is not a number"});
    expect_error("x\n1\n2\noops\n3\n", {"line 4", "'oops'"});
    expect_error("x\nabout 1\n2\n3\n4\n5\n", {"line 2", "'about 1'"});
    expect_error("id,a,b\nr1,1,2\nr2,3,?\n", {"line 3, column b"}, "--rows");
}

TEST_F(Table, DamagedFiles) {
    expect_error(clean + "1.5\n", {"line 42", "has 1 cell,"});
    expect_error(clean + "1,2,3\n", {"line 42", "has 3 cells"});
    expect_error("x,id\n1,\"a\n2,b\n", {"line 2", "quote is never closed"});
    expect_error("x,id\n1,\"a\n2,\"b\"\n3,c\n", {"line 2", "quote is never closed"});
    expect_error("x,id\n1," + std::string(2 << 20, 'a') + "\n", {"line 2", "1 MiB"});
    expect_error(std::string("x\0\n\0", 4), {"NUL", "UTF-8"});
    expect_error("", {"a.csv has no rows"});
    expect_error("x,y\n", {"a.csv has no rows"});
    expect_error("x|y\n1|2\n", {"holds no numbers"});
    expect_refusal("absent.csv", {"absent.csv", "No such file"});
}

TEST_F(Table, WrongColumns) {
    expect_error("cd4,cd8\n1,2\n", {"no column 'cd44'", "did you mean cd4?"}, "--columns cd44");
    expect_error(body, {"no header", "x1, x2"}, "--by well");
    expect_error(clean, {"named twice"}, "--columns x --by x");
    expect_error("x,x\n" + body, {"several columns named 'x'"});
    expect_error(wells_table({"A1"}), {"line 2, column well"}, "--columns well");
    expect_error("x,id\n1,a\n", {"no numeric column", "id"}, "--by x");
    std::string wide;
    for (int column = 0; column < 5000; column++)
        wide += "1.5,";
    expect_error(wide, {"feature"});
}

using Batch = Command;

TEST_F(Batch, KeysComeInOrderOfFirstAppearance) {
    write("a.csv", wells_table({"лунка", "007", "лунка", "7", "孔"}));
    const Csv result = fit("a.csv --by well");
    EXPECT_THAT(result.column("id"), ElementsAre("лунка", "007", "7", "孔"));
    EXPECT_THAT(result.column("n"), ElementsAre("80", "40", "40", "40"));
    EXPECT_EQ(result.text("model"), "gmm k=2 covariance=full columns=x,y by=well");
    shell("grep -e well -e лунка a.csv > one.csv");
    EXPECT_EQ(fit("one.csv").fit(), result.fit(0));
}

TEST_F(Batch, SeveralKeysGiveDistinctIds) {
    write("a.csv", "plate," + wells_table({"a/b,c", "a,b/c", "a,b"}));
    EXPECT_THAT(fit("a.csv --by plate,well").column("id"),
                ElementsAre("a\\/b/c", "a/b\\/c", "a/b"));
}

TEST_F(Batch, AMissingValueIsMarginalisedOrSpoilsOnlyItsProblem) {
    const std::string table = wells_table({"A1", "A2"});
    write("clean.csv", table);
    for (const std::string missing : {"", "NA", "NaN", "#N/A"}) {
        write("a.csv", std::string(table).append("A1,1,").append(missing).append("\n"));
        const Csv mixture = fit("a.csv --by well");
        EXPECT_EQ(mixture.text("status"), "converged");
        EXPECT_EQ(mixture.text("n"), "41");
        const Outcome outcome = run("fit kmeans a.csv --by well");
        const Csv result(outcome.out);
        EXPECT_EQ(outcome.code, 0);
        EXPECT_EQ(result.text("status"), "bad_input");
        EXPECT_EQ(result.text("loglik"), "");
        EXPECT_NE(result.text("reason"), "");
        EXPECT_EQ(result.fit(1), table_of("fit kmeans clean.csv --by well").fit(1));
        EXPECT_THAT(outcome.err, HasSubstr("a.csv, line 82, column y"));
    }
}

TEST_F(Batch, RowsMayDifferInLength) {
    write("a.csv", "id,a,b,c,d\nnone,,,,\nfull,1,2,3,6\nshort,1,2,6,\nbare,1,2\ngap,1,,3,4\n");
    const Csv result = fit("a.csv --rows -k 1");
    EXPECT_THAT(result.column("id"), ElementsAre("none", "full", "short", "bare", "gap"));
    EXPECT_EQ(result.text("status", 0), "bad_input");
    EXPECT_EQ(result.text("n", 2), "3");
    EXPECT_EQ(result.text("n", 3), "2");
    EXPECT_NEAR(result.number("mean_1", 2), 3, 1e-12);
    EXPECT_EQ(result.text("n", 4), "3");
    EXPECT_EQ(result.text("model"), "gmm k=1 covariance=full rows=yes");
}

TEST_F(Batch, RowsAreNamedByPositionOrByAKey) {
    write("a.csv", "70,1.5,2,4\n80,3,2.5,9\n");
    EXPECT_THAT(fit("a.csv --rows -k 1").column("id"), ElementsAre("1", "2"));
    const Csv keyed = fit("a.csv --rows -k 1 --by 1");
    EXPECT_THAT(keyed.column("id"), ElementsAre("70", "80"));
    EXPECT_NEAR(keyed.number("mean_1"), 2.5, 1e-12);
}

TEST_F(Batch, FilesAreAProblemEach) {
    write("a.csv", wells_table({"A1"}));
    write("empty.csv", "");
    shell("awk -F, '{print $3 \";\" $2}' a.csv > swapped.csv");
    const Csv result = fit("empty.csv a.csv swapped.csv");
    EXPECT_THAT(result.column("id"), ElementsAre("empty.csv", "a.csv", "swapped.csv"));
    EXPECT_EQ(result.text("status", 0), "bad_input");
    EXPECT_EQ(result.fit(1), fit("a.csv").fit());
    EXPECT_EQ(result.fit(2), result.fit(1));
    write("b.csv", wells_table({"A1"}));
    EXPECT_THAT(fit("a.csv b.csv --by well").column("id"), ElementsAre("a.csv:A1", "b.csv:A1"));
}

TEST_F(Batch, FilesMustShareTheirColumns) {
    write("a.csv", "x,y\n1,2\n");
    write("b.csv", "x\n1\n");
    expect_refusal("a.csv b.csv", {"b.csv has no column 'y'"});
    expect_refusal("b.csv a.csv", {"a.csv has numbers in column 'y'"});
}

TEST_F(Batch, WeightsCountAsRepeatedRows) {
    write("a.csv", "x,count\n1,3\n5,1\n9,0\n");
    const Csv result = fit("a.csv -k 1 --sample-weight count");
    EXPECT_EQ(result.text("n"), "4");
    EXPECT_NEAR(result.number("mean_1"), 2, 1e-12);
    EXPECT_NEAR(result.number("variance_1"), 3, 1e-12);
}

} // namespace
