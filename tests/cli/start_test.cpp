#include "command.h"

namespace {

class Start : public Command {
  protected:
    void SetUp() override {
        Command::SetUp();
        write("a.csv", wells_table({"A1", "A2"}));
    }

    void expect_error(const std::string &content, const Texts &causes) {
        write("start.csv", content);
        expect_refusal("a.csv --by well --columns x --start start.csv", causes);
    }
};

TEST_F(Start, AResultReadsBackForEveryCovariance) {
    for (const std::string covariance : {"full", "diag", "tied", "spherical"}) {
        const std::string data = "a.csv --by well --covariance " + covariance;
        fit(data + " -k 3 -o fits.csv");
        expect_same_point(fit(data + " --start fits.csv --max-iter 0"), Csv(read("fits.csv")));
    }
}

TEST_F(Start, AResultOfFormatVersionOneStillOpens) {
    const std::string stored = EMFIT_STORED_RESULTS "/version-1.csv";
    write("a.csv", wells_table({"A1", "=B2"}));
    expect_same_point(fit("a.csv --by well --max-iter 0 --start '" + stored + "'"),
                      Csv(read(stored)));
}

TEST_F(Start, FormulasAreWrittenAsTextAndStillMatch) {
    write("a.csv",
          wells_table({"=1+1", "@cmd", "-x", "'=1+1", "'plain", "-5", "\"a,\"\"b\"", "# 1"}));
    fit("a.csv --by well -o fits.csv");
    const Csv first(read("fits.csv"));
    EXPECT_THAT(first.column("id"),
                ElementsAre("'=1+1", "'@cmd", "'-x", "''=1+1", "'plain", "-5", "a,\"b", "# 1"));
    expect_same_point(fit("a.csv --by well --start fits.csv --max-iter 0"), first);
}

TEST_F(Start, RowsMatchByIdAndColumnsByName) {
    write("start.csv", "Mean_2;note;id;mean_1\n8;b;A2;3,5\n1;c;other;2\n9;a;A1;4\n");
    const Csv result = fit("a.csv --by well --columns x --start start.csv --fix mean");
    EXPECT_NEAR(result.number("mean_1", 0), 4, 1e-12);
    EXPECT_NEAR(result.number("mean_1", 1), 3.5, 1e-12);
    EXPECT_NEAR(result.number("mean_2", 1), 8, 1e-12);
}

TEST_F(Start, OneRowServesAllAsAnInlineStartDoes) {
    write("start.csv", "mean_1,mean_2,mean_3\n3,5,10\n");
    EXPECT_EQ(fit("a.csv --by well --columns x --start start.csv").rows,
              fit("a.csv --by well --columns x --start mean=3,5,10").rows);
}

TEST_F(Start, AnEmptyRowSpoilsOnlyItsProblem) {
    write("start.csv", "id,mean_1,mean_2\nA1,,\nA2,4,10\n");
    EXPECT_THAT(fit("a.csv --by well --columns x --start start.csv").column("status"),
                ElementsAre("bad_input", "converged"));
}

TEST_F(Start, RefusesFilesThatDoNotFit) {
    expect_error("id,mean_1,mean_2\nA1,1,2\nA3,1,2\n", {"no row with the id 'A2'"});
    expect_error("id,mean_1\nA1,1\nA1,2\nA2,3\n", {"several rows with the id 'A1'"});
    expect_error("mean_1,mean_2\n1,2\n3,4\n", {"column 'id'"});
    expect_error("mean_1,mean_2,weight_1\n1,2,1\n", {"lacks the column 'weight_2'"});
    expect_error("mean_1_y,mean_2_y\n1,2\n", {"'mean_1_y' that fits no parameter"});
    expect_error("a,b\n1,2\n", {"no column of parameters", "mean_1"});
    expect_error("mean_1,mean_2\n1,two\n", {"start.csv, line 2, column mean_2"});
    expect_error("mean_1,mean_2\n", {"no rows"});
    write("start.csv", "mean_1,mean_2,mean_3\n1,2,3\n");
    expect_refusal("a.csv --columns x --start start.csv -k 2", {"mean_3", "k=2"});
    expect_refusal("a.csv --start absent.csv", {"neither a file nor a list"});
}

} // namespace
