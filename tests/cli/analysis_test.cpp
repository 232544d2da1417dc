// Missing values, choices, errors, intervals and the test, as the command shows them. The library's
// tests hold the numbers to references.
#include "command.h"

#include <cmath>
#include <random>

using testing::Each;
using testing::IsSupersetOf;

class Analysis : public Command {
  protected:
    // The groups one, two and three have that many round clusters, far apart.
    void SetUp() override {
        Command::SetUp();
        std::mt19937 random(3);
        const auto noise = [&] {
            double sum = -6;
            for (int i = 0; i < 12; i++)
                sum += static_cast<double>(random()) / 0x1p32;
            return sum;
        };
        std::string table = "group,x,y\n";
        const Texts groups = {"one", "two", "three"};
        for (int k = 1; k <= 3; k++)
            for (int row = 0; row < 120; row++) {
                const double x = 9 * (row % k) + noise(), y = noise();
                // In the last group the features go together.
                table += groups[k - 1] + "," + std::to_string(x) + "," +
                         std::to_string(k == 3 ? x + 0.3 * y : y) + "\n";
            }
        write("groups.csv", table);
    }

    const std::string data = "groups.csv --by group";
    const std::string choice = data + " -k 1..4 --covariance spherical,diag,full";
};

TEST_F(Analysis, APlainFitGainsNoColumn) {
    EXPECT_THAT(fit(data + " --columns x -k 1").header,
                ElementsAre("id", "status", "n", "iterations", "loglik", "bic", "weight_1",
                            "mean_1", "variance_1", "model", "reason"));
}

TEST_F(Analysis, CountsMissingValuesAndImputesThem) {
    write("holes.csv", "x,y\n1,2\n2,NA\n,5\n4,9\nNaN,nan\n,\n3,5\n5,9\n");
    const Outcome outcome = run("fit gmm holes.csv -k 1 --covariance diag -o fit.csv");
    EXPECT_THAT(outcome.err, HasSubstr("4 values in 1 problem"));
    const Csv result(read("fit.csv"));
    EXPECT_THAT(Texts(result.header.end() - 3, result.header.end()),
                ElementsAre("missing", "model", "reason"));
    EXPECT_EQ(result.number("missing"), 4);
    EXPECT_EQ(result.number("n"), 6);
    EXPECT_NEAR(result.number("mean_1_y"), 6, 1e-3);

    const Csv rows = table_of("predict fit.csv holes.csv");
    EXPECT_EQ(rows.rows.size(), 7U);
    EXPECT_DOUBLE_EQ(rows.number("fitted_x", 1), 2);
    EXPECT_NEAR(rows.number("fitted_y", 1), 6, 1e-3);
    EXPECT_NEAR(rows.number("fitted_x", 2), 3, 1e-3);
}

TEST_F(Analysis, AShortRowLacksNothingButAnInnerOrWrittenGapIsMissing) {
    write("rows.csv", "cell,a,b,c,d,e\nshort,1,2,4,,\ninner,1,,2,4,\nwritten,1,2,4,NA,NA\n"
                      "whole,1,2,4,3,5\n");
    const Csv result = fit("rows.csv --rows -k 1");
    EXPECT_THAT(result.column("missing"), ElementsAre("0", "1", "2", "0"));
    EXPECT_THAT(result.column("n"), ElementsAre("3", "3", "3", "5"));
    EXPECT_NEAR(result.number("loglik", 2), result.number("loglik", 0), 1e-9);
}

TEST_F(Analysis, SaysThatAnEmptyLineIsNoGapInASequence) {
    write("closed.csv", "x\n1\n2\n\n9\n8\n1.5\n7\n9.5\n0\n");
    write("gap.csv", replaced(read("closed.csv"), "\n\n", "\nNA\n"));
    const Outcome closed = run("fit hmm closed.csv"), gap = run("fit hmm gap.csv");
    EXPECT_THAT(closed.err, HasSubstr("1 line without data; a gap in a sequence must be"));
    EXPECT_THAT(gap.err, Not(HasSubstr("without data")));
    EXPECT_EQ(Csv(gap.out).number("missing"), 1);
}

TEST_F(Analysis, EachRowIsItsOwnModelPaddedWithEmptyCells) {
    const Outcome outcome = run("fit gmm " + choice);
    const Csv chosen(outcome.out);
    EXPECT_THAT(chosen.column("k"), ElementsAre("1", "2", "3"));
    EXPECT_EQ(chosen.text("model", 1), "gmm k=2 covariance=spherical columns=x,y by=group");
    EXPECT_EQ(chosen.text("model", 2), "gmm k=3 covariance=full columns=x,y by=group");
    EXPECT_THAT(outcome.err, HasSubstr("gmm k=3 covariance=full: 1"));
    EXPECT_THAT(chosen.column("weight_4"), Each(""));
    EXPECT_EQ(chosen.text("mean_2_x", 0), "");

    const Csv alone = fit(data + " -k 2 --covariance spherical");
    EXPECT_EQ(chosen.text("bic", 1), alone.text("bic", 1));
    EXPECT_EQ(chosen.text("covariance_2_y_y", 1), alone.text("variance_2", 1));
    EXPECT_EQ(chosen.text("covariance_2_x_y", 1), "0");
    EXPECT_THAT(run("fit gmm " + data + " -k 1..3").err, HasSubstr("three: the largest k won"));
}

TEST_F(Analysis, TabulatesTheCandidates) {
    const Csv chosen = fit(data + " -k 1..3 --criterion aic --candidates all.csv");
    const Csv all(read("all.csv"));
    EXPECT_THAT(all.header, ElementsAre("id", "k", "status", "free_parameters", "iterations",
                                        "loglik", "bic", "aic", "chosen", "model", "reason"));
    ASSERT_EQ(all.rows.size(), 9U);
    EXPECT_EQ(all.sum("chosen"), 3);
    for (size_t row = 0; row < 9; row++) {
        EXPECT_NEAR(all.number("aic", row),
                    2 * all.number("free_parameters", row) - 2 * all.number("loglik", row), 1e-9);
        EXPECT_EQ(all.number("chosen", row) == 1, all.text("k", row) == chosen.text("k", row / 3));
    }
    EXPECT_EQ(all.text("aic", 8), chosen.text("aic", 2));
    EXPECT_EQ(all.text("model", 8), "gmm k=3 covariance=full");
    expect_refusal(data + " --candidates groups.csv", {"groups.csv"});
    expect_usage_error("fit gamma groups.csv --candidates all.csv", {"no option --candidates"});
}

TEST_F(Analysis, AChoiceServesAsAStartAndForAPrediction) {
    for (const std::string options :
         {" -k 1..4 --covariance spherical,diag,full --se --intervals wald", " -k 1..4",
          " -k 1..3 --covariance diag,spherical", " -k 3 --covariance tied,diag"}) {
        SCOPED_TRACE(options);
        ASSERT_EQ(run("fit gmm " + data + options + " -o chosen.csv").code, 0);
        const Csv chosen(read("chosen.csv"));
        const Csv again = fit(data + " --start chosen.csv --max-iter 0");
        const Csv rows = table_of("predict chosen.csv groups.csv");
        EXPECT_EQ(again.column("model"), chosen.column("model"));
        EXPECT_EQ(again.column("k"), chosen.column("k"));
        for (size_t problem = 0; problem < 3; problem++) {
            double loglik = 0;
            for (size_t row = 0; row < 120; row++)
                loglik += rows.number("log_density", 120 * problem + row);
            EXPECT_NEAR(loglik, chosen.number("loglik", problem), 1e-8);
            EXPECT_NEAR(again.number("bic", problem), chosen.number("bic", problem), 1e-8);
        }
    }
}

TEST_F(Analysis, AStartSettlesEachProblemsK) {
    write("start.csv", "id,k,mean_1,mean_2,mean_3,model\none,2,-1,1,,gmm k=2\n"
                       "two,1,4,,,gmm k=1\nthree,0,,,9,gmm k=1\n");
    const std::string started = data + " --columns x --start start.csv";
    const Csv result = fit(started + " --fix mean");
    EXPECT_THAT(result.column("k"), ElementsAre("2", "1", "0"));
    EXPECT_THAT(result.column("mean_1"), ElementsAre("-1", "4", ""));
    EXPECT_EQ(result.text("status", 2), "bad_input");
    EXPECT_EQ(fit(started + " --fix mean --chunk 1").rows, result.rows);
    expect_refusal(started + " --candidates all.csv", {"a start settles"});
    expect_refusal(started + " -k 2", {"mean_3"});
    expect_refusal(data + " -k 1..3 --start mean=0,0,1,1,2,2", {"--start"});
}

TEST_F(Analysis, OneChosenRowIsATruth) {
    ASSERT_EQ(run("fit gmm " + choice + " -o chosen.csv").code, 0);
    ASSERT_EQ(run("fit gmm " + data + " -k 2 --covariance spherical -o alone.csv").code, 0);
    ASSERT_EQ(shell("sed -n '1p;3p' chosen.csv > a.csv; sed -n '1p;3p' alone.csv > b.csv").code, 0);
    EXPECT_EQ(table_of("simulate gmm --truth a.csv --replicates 1").rows,
              table_of("simulate gmm --truth b.csv --replicates 1").rows);
}

TEST_F(Analysis, TheTraceOfAChoiceEndsAtItsResult) {
    const Csv chosen = fit(data + " -k 1..3 --prior conjugate --se --precision float32 "
                                  "--intervals parametric --bootstrap 39 --trace trace.csv");
    const Csv trace(read("trace.csv"));
    const size_t last = trace.rows.size() - 1;
    EXPECT_EQ(trace.text("objective", last), chosen.text("objective", 2));
    EXPECT_EQ(trace.text("mean_3_x", last), chosen.text("mean_3_x", 2));
    EXPECT_NE(chosen.text("objective"), chosen.text("loglik"));
}

TEST_F(Analysis, ErrorsAndIntervalsFollowTheirParameters) {
    const std::string one = data + " --columns x -k 1 --se";
    const Csv wald = fit(one + " --intervals wald --level 0.9");
    EXPECT_THAT(Texts(wald.header.begin() + 6, wald.header.begin() + 12),
                ElementsAre("se_status", "weight_1", "weight_1_se", "weight_1_lo", "weight_1_hi",
                            "mean_1"));
    const double error = std::sqrt(wald.number("variance_1") / 120);
    EXPECT_NEAR(wald.number("mean_1_se"), error, 1e-6);
    EXPECT_NEAR(wald.number("mean_1_hi") - wald.number("mean_1"), 1.644854 * error, 1e-6);
    for (const char *kind : {"parametric", "nonparametric"}) {
        const Csv drawn = fit(one + " --level 0.9 --bootstrap 399 --intervals " + kind);
        EXPECT_EQ(drawn.number("valid_replicates"), 399);
        EXPECT_NEAR(drawn.number("mean_1_lo"), wald.number("mean_1_lo"), 0.4 * error);
    }
}

TEST_F(Analysis, SaysWhyThereIsNoError) {
    // Nothing tells the covariance of features that are never seen together.
    write("apart.csv", "x,y\n1,\n2,\n4,\n3,\n7,\n,5\n,1\n,2\n,8\n,3\n");
    const Outcome apart = run("fit gmm apart.csv -k 1 --se");
    EXPECT_EQ(Csv(apart.out).text("se_status"), "singular");
    EXPECT_EQ(Csv(apart.out).text("mean_1_x_se"), "");
    EXPECT_THAT(apart.err, HasSubstr("the information matrix is singular"));
    expect_usage_error("fit kmeans " + data + " --se", {"emfit: --se: "});
    expect_usage_error("fit kmeans " + data + " --intervals wald", {"emfit: --intervals: "});
    expect_refusal(data + " --level 0.9", {"--level: it needs --intervals"});
    expect_refusal(data + " --bootstrap 99", {"--bootstrap: ", "--test bootstrap"});
    write("named.csv", replaced(read("groups.csv"), "x,y", "dose,dose_se"));
    expect_refusal("named.csv --by group --se", {"two columns 'mean_1_dose_se'"});
}

TEST_F(Analysis, TestsOneComponentMore) {
    const Outcome outcome =
        run("fit gmm " + data + " --columns x -k 1 --test bootstrap --bootstrap 39");
    const Csv tested(outcome.out), two = fit(data + " --columns x -k 2");
    EXPECT_NEAR(tested.number("statistic", 1),
                2 * (two.number("loglik", 1) - tested.number("loglik", 1)), 0.01);
    EXPECT_GT(tested.number("p_value", 0), 0.05);
    const double p = tested.number("p_value", 1);
    EXPECT_DOUBLE_EQ(p, 1 / (1 + tested.number("test_replicates", 1)));
    EXPECT_NEAR(tested.number("q_value", 1), p * 3 / 2, 0.005);
    EXPECT_THAT(outcome.err, HasSubstr("2 of 3 need k + 1"));
}

TEST_F(Analysis, SuggestsThePriorWhereItHelps) {
    write("tied.csv", "x\n1\n1\n1\n1\n5\n5\n5\n");
    EXPECT_THAT(run("fit gmm tied.csv").err, HasSubstr("--prior conjugate"));
    const Csv proper = fit("tied.csv --prior conjugate --weights equal");
    EXPECT_EQ(proper.text("status"), "converged");
    EXPECT_EQ(proper.number("weight_1"), 0.5);
    EXPECT_THAT(proper.header, IsSupersetOf({"objective"}));
    EXPECT_THAT(run("fit poisson tied.csv -k 9").err, Not(HasSubstr("--prior")));
}

TEST_F(Analysis, AStudyShowsCoverageAndChoices) {
    const std::string study = "study gmm --truth 'weight=1,1 mean=0,9 variance=1' --replicates 20";
    const Outcome covered = run(study + " --intervals wald"), chosen = run(study + " -k 1..3");
    EXPECT_GT(Csv(covered.out).number("mean_1_coverage"), 0.7);
    EXPECT_THAT(covered.err, HasSubstr("coverage"));
    EXPECT_GT(Csv(chosen.out).number("chosen_k_2"), 15);
    EXPECT_THAT(chosen.err, testing::ContainsRegex("k=1 +k=2 +k=3"));
}
