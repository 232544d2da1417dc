#include "command.h"

#include <cmath>

namespace {

class Predict : public Command {
  protected:
    void SetUp() override {
        Command::SetUp();
        write("wells.csv", wells_table({"A1", "=B2"}));
        write("unit.csv", "id,weight_1,weight_2,mean_1,mean_2,variance_1,variance_2,model\n"
                          "a,0.25,0.75,0,2,1,1,gmm k=2 covariance=full columns=x by=well\n");
    }

    // The fit's log-densities must add up to its log-likelihood, with no option repeated.
    Csv expect_round_trip(const std::string &model, const std::string &file,
                          const std::string &options) const {
        SCOPED_TRACE(joined({model, file, options}));
        table_of(joined({"fit", model, file, options, "-o fits.csv"}));
        Csv rows = table_of("predict fits.csv " + file);
        EXPECT_NEAR(rows.sum("log_density"), Csv(read("fits.csv")).sum("loglik"), 1e-8);
        return rows;
    }

    const std::string stored = "'" EMFIT_STORED_RESULTS "/version-1.csv'";
};

TEST_F(Predict, AgreesWithBayesRule) {
    write("new.csv", "x\n-1\n1\n");
    const Outcome outcome = run("predict unit.csv new.csv");
    const Csv rows(outcome.out);
    EXPECT_THAT(rows.header, ElementsAre("id", "row", "label", "responsibility_1",
                                         "responsibility_2", "log_density", "fitted"));
    EXPECT_THAT(rows.column("row"), ElementsAre("1", "2"));
    EXPECT_THAT(rows.column("label"), ElementsAre("1", "2"));
    EXPECT_NEAR(rows.number("responsibility_1", 0), 1 / (1 + 3 * std::exp(-4)), 1e-14);
    EXPECT_NEAR(rows.number("responsibility_2", 1), 0.75, 1e-14);
    EXPECT_NEAR(rows.number("log_density", 1), -0.5 - std::log(2 * M_PI) / 2, 1e-14);
    EXPECT_THAT(outcome.err, HasSubstr("not found   well (--by)"));
}

TEST_F(Predict, ImputesAMissingValue) {
    write("new.csv", "x\n-1\nNA\n");
    const Csv rows = table_of("predict unit.csv new.csv");
    EXPECT_EQ(rows.text("fitted", 0), "-1");
    EXPECT_NEAR(rows.number("fitted", 1), 1.5, 1e-14);
}

TEST_F(Predict, ReadsAResultOfFormatVersionOne) {
    const Csv rows = table_of("predict " + stored + " wells.csv");
    ASSERT_EQ(rows.rows.size(), 80U);
    EXPECT_EQ(rows.text("id", 79), "'=B2");
    EXPECT_EQ(rows.text("row", 79), "40");
    EXPECT_NEAR(rows.sum("log_density"), -140.8380854609251 - 146.5806319928652, 1e-9);
}

TEST_F(Predict, MatchesFeaturesByNameAndKeepsTheFilesOrder) {
    write("a.csv", "well,x,y\nA1,3,4\nA1,9,8\n=B2,7,10\n");
    write("b.csv", "Y,dose,x,well\n4,1,3,A1\n10,2,7,=B2\n8,3,9,A1\n");
    write("c.csv", "plate,v,u\nA1,4,3\n=B2,10,7\nA1,8,9\n");
    write("d.csv", "A1,3,4\n=B2,7,10\nA1,9,8\n");
    const std::string command = "predict " + stored;
    const Csv plain = table_of(command + " a.csv");
    for (const char *rest :
         {"b.csv", "b.csv --columns y,x", "c.csv --by plate --columns u,v", "d.csv --by 1"})
        EXPECT_THAT(table_of(joined({command, rest})).rows,
                    ElementsAre(plain.rows[0], plain.rows[2], plain.rows[1]))
            << rest;
    expect_usage_error(command + " c.csv --by plate", {"no column 'x'", "the fit used it"});
    expect_usage_error(command + " a.csv --columns x", {"1 column", "x, y"});
}

TEST_F(Predict, TakesTheFormAndTheRolesFromTheResult) {
    expect_round_trip("gmm", "wells.csv", "--by well -k 3 --covariance tied");
    expect_round_trip("gmm", "wells.csv", "--columns y");
    write("rows.csv", "cell,a,b,c,d\nu,1,2,4,8\nv,3,5,9,\n");
    const Csv rows = expect_round_trip("poisson", "rows.csv", "--rows -k 1");
    EXPECT_THAT(rows.column("id"), ElementsAre("u", "u", "u", "u", "v", "v", "v"));
    EXPECT_EQ(table_of("predict fits.csv rows.csv --rows").rows, rows.rows);
    write("lives.csv", "weeks,relapsed\n1,yes\n2,no\n4,yes\n5,yes\n9,yes\n12,yes\n");
    expect_round_trip("gamma", "lives.csv", "--event relapsed");
    expect_round_trip("gamma", "lives.csv", "--limit 8");
    write("years.csv", "note\n2019;2020\n1;2,000\n3;5,000\n4;1,000\n");
    expect_round_trip("gmm", "years.csv", "-k 1 --skip 1 --header --decimal comma");
    write("trial.csv", "dose,y\n0,1\n1,3.5\n2,5\n");
    expect_round_trip("linear", "trial.csv", "--design intercept,dose --noise-covariance 4");
}

TEST_F(Predict, AddsTheDataAsTheyWereRead) {
    write("lives.csv", "weeks,relapsed,cases\n1,yes,2\n2,no,1\n4,yes,3\n");
    table_of("fit gamma lives.csv --event relapsed --sample-weight cases -o fits.csv");
    const Csv rows = table_of("predict fits.csv lives.csv --with-data");
    EXPECT_THAT(rows.column("value_weeks"), ElementsAre("1", "2", "4"));
    EXPECT_THAT(rows.column("event"), ElementsAre("1", "0", "1"));
    EXPECT_THAT(rows.column("sample_weight"), ElementsAre("2", "1", "3"));
    write("a.npy", replaced(npy_of("2, 2, 1", {1, 2, 3, 4}), "False", "True "));
    EXPECT_THAT(table_of("predict unit.csv a.npy --with-data").column("value_x"),
                ElementsAre("1", "3", "2", "4"));
}

TEST_F(Predict, LabelsInterleavedSequencesInPlace) {
    write("chain.csv", "initial_1,initial_2,transition_1_1,transition_1_2,transition_2_1,"
                       "transition_2_2,rate_1,rate_2,model\n.5,.5,.99,.01,.01,.99,2,6,"
                       "hmm k=2 emission=poisson columns=n sequence=animal\n");
    // Alone, each 4 would be in the second state.
    write("tracks.csv", "animal,n\nu,1\nv,9\nu,4\nv,4\nu,0\nv,8\n");
    const Csv rows = table_of("predict chain.csv tracks.csv");
    EXPECT_THAT(rows.column("label"), ElementsAre("1", "2", "1", "2", "1", "2"));
    EXPECT_THAT(rows.column("row"), ElementsAre("1", "2", "3", "4", "5", "6"));
}

TEST_F(Predict, AProblemWithoutAFitOrWithBadDataSpoilsNoOther) {
    write("a.csv", wells_table({"A1", "A2", "A3"}, 20) + "A2,1,inf\n");
    fit("a.csv --by well -o fits.csv");
    write("b.csv", "well,x,y\nA2,1,2\nA1,3,4\nA3,5,inf\n");
    const Outcome outcome = run("predict fits.csv b.csv");
    const Csv rows(outcome.out);
    EXPECT_EQ(outcome.code, 0);
    EXPECT_THAT(rows.rows.at(0), ElementsAre("A2", "1", "", "", "", "", "", ""));
    EXPECT_EQ(rows.text("label", 1), "1");
    EXPECT_THAT(rows.rows.at(2), ElementsAre("A3", "1", "", "", "", "", "", ""));
    for (const char *part : {"predicted   1", "no fit      1", "bad_input   1"})
        EXPECT_THAT(outcome.err, HasSubstr(part));
}

TEST_F(Predict, AnArrayGoesInSlicesWithEachProblemsOwnFit) {
    table_of("simulate kmeans --truth mean=0,9 --samples 90000 --replicates 4 -o a.npy");
    write("fits.csv",
          "id,mean_1,mean_2,model\n4,99,0,kmeans k=2 rows=yes\n1,0,99,kmeans k=2 rows=yes\n"
          "2,0,99,kmeans k=2 rows=yes\n3,0,99,kmeans k=2 rows=yes\n");
    EXPECT_EQ(shell("\"$EMFIT\" predict fits.csv a.npy | cut -d, -f1,3 | uniq -c | tr -d ' '").out,
              "1id,label\n900001,1\n900002,1\n900003,1\n900004,2\n");
}

TEST_F(Predict, FindsTheFitsArraysFromAnyFolder) {
    ASSERT_EQ(shell("mkdir -p project/in project/out").code, 0);
    write("project/in/a.csv", "1,0\n1,1\n1,2\n");
    write("y.csv", "1\n3\n5\n");
    table_of("fit linear y.csv --design project/in/a.csv -o project/out/fit.csv");
    ASSERT_EQ(shell("mv project moved").code, 0);
    const std::string command = "predict moved/out/fit.csv y.csv";
    EXPECT_NEAR(table_of(command).number("fitted", 2), 5, 1e-12);
    EXPECT_NEAR(table_of(command + " --design '1,0;1,1;1,10'").number("fitted", 2), 21, 1e-12);
    expect_usage_error(command + " -o moved/in/a.csv", {"also an input"});
    expect_usage_error(command + " -o moved/out/fit.csv", {"also an input"});
    ASSERT_EQ(shell("rm moved/in/a.csv").code, 0);
    expect_usage_error(command, {"a.csv, which is not there", "--design"});
    ASSERT_EQ(shell("rm moved/out/fit.csv.json").code, 0);
    expect_usage_error(command, {"--design", "give it again"});
}

TEST_F(Predict, RefusesWhatItCannotMatch) {
    write("other.csv", wells_table({"C3"}, 2));
    write("bare.csv", "x,y\n1,2\n");
    write("part.csv", "mean_1,mean_2,model\n0,2,gmm k=2 columns=x\n");
    write("mixed.csv", "id,mean_1,model\na,0,kmeans k=1 columns=x\nb,0,kmeans k=1 columns=y\n");
    write("unknown.csv", "mean_1,model\n0,wishart\n");
    const std::pair<std::string, const char *> cases[] = {
        {"unit.csv", "a result and a file"},
        {"gmm wells.csv", "a result in place of a model"},
        {"absent.csv wells.csv", "cannot read absent.csv"},
        {"wells.csv unit.csv", "no column 'model'"},
        {"unknown.csv wells.csv", "no model 'wishart'"},
        {"mixed.csv wells.csv", "line 3, column model"},
        {"part.csv wells.csv", "lacks the column 'weight_1'"},
        {stored + " other.csv", "no row with the id 'C3'"},
        {stored + " bare.csv", "the data lack well (--by)"},
        {"unit.csv wells.csv --start mean=1,2", "not for emfit predict"},
        {"unit.csv wells.csv --event y", "gmm has no option --event"}};
    for (const auto &[arguments, cause] : cases)
        expect_usage_error("predict " + arguments, {cause});
}

} // namespace
