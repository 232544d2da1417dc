// What differs from model to model: options, row inputs, parameters and advice.
#include "command.h"

#include <regex>

namespace {

using Models = Command;

TEST_F(Models, HelpFollowsTheCommandAndTheModel) {
    const std::tuple<const char *, Texts, Texts> cases[] = {
        {"fit gamma",
         {"--event COL", "--upper COL", "--limit", "emfit fit gamma"},
         {"-k ", "--sequence", "--truth", "gmm"}},
        {"fit hmm", {"--sequence COL", "--emission"}, {"--event", "--sample-weight"}},
        {"fit", {"--event COL", "[gamma]", "emfit fit poisson"}, {"--sweep", "--save-replicates"}},
        {"simulate poisson",
         {"--truth", "--first", "--seed"},
         {"--max-iter", "--sweep", "--by", "--covariance"}},
        {"study kmeans", {"--sweep", "--save-replicates", "--max-iter"}, {"--trace", "--columns"}}};
    for (const auto &[command, present, absent] : cases) {
        const std::string help = run(std::string(command) + " --help").out;
        for (const std::string &part : present)
            EXPECT_THAT(help, HasSubstr(part)) << command;
        for (const std::string &part : absent)
            EXPECT_THAT(help, Not(HasSubstr(part))) << command;
    }
}

TEST_F(Models, TheHelpsSimulationsAndStudiesRun) {
    const std::regex example("\n  emfit ((simulate|study) .*)");
    const std::string help = replaced(run("help simulate").out + run("help study").out, "\\\n", "");
    int count = 0;
    for (std::sregex_iterator at(help.begin(), help.end(), example), end; at != end; ++at, count++)
        table_of(at->str(1) + " --replicates 3");
    EXPECT_GE(count, 10);
}

TEST_F(Models, RefuseOptionsOfOtherModelsAndCommands) {
    write("a.csv", "x,y\n1,1\n2,0\n");
    expect_usage_error("fit gmm a.csv --event y", {"gmm has no option --event"});
    expect_usage_error("fit gamma a.csv -k 2", {"gamma has no option -k"});
    expect_usage_error("fit gmm a.csv --samples 5",
                       {"--samples is for emfit simulate and emfit study"});
    expect_usage_error("simulate kmeans --truth mean=1,2 --tol 1", {"not for emfit simulate"});
    expect_usage_error("fit gamma a.csv --evnt y", {"did you mean --event?"});
    expect_usage_error("fit gamma a.csv --event y --upper y", {"'y' is named twice"});
    expect_usage_error("fit gamma a.csv --event y --rows", {"--event", "--rows"});
    expect_usage_error("fit gamma a.csv", {"emfit: a.csv: gamma takes one feature", "--columns"});
}

TEST_F(Models, EventsMayBeWordsAndUpperEndsInfinite) {
    write("digits.csv", "t,seen\n1.5,1\n2,0\n3,1\n4.5,1\n6,0\n7,1\n");
    write("words.csv", "t,Seen\n1.5,TRUE\n2,no\n3,Yes\n4.5,1\n6,False\n7,true\n");
    write("ends.csv", "t,end\n1.5,1.5\n2,Inf\n3,3\n4.5,4.5\n6,infinity\n7,7\n");
    const Csv expected = table_of("fit gamma digits.csv --event seen");
    EXPECT_EQ(expected.text("status"), "converged");
    EXPECT_NE(table_of("fit gamma digits.csv --columns t").fit(), expected.fit());
    EXPECT_EQ(table_of("fit gamma ends.csv --upper end").fit(), expected.fit());

    table_of("fit gamma words.csv --event seen -o fits.csv");
    EXPECT_EQ(Csv(read("fits.csv")).fit(), expected.fit());
    EXPECT_THAT(Csv(read("fits.csv")).text("model"), testing::EndsWith(" columns=t event=Seen"));
    EXPECT_THAT(read("fits.csv.json"), HasSubstr(R"("event": "seen")"));

    write("typo.csv", "t,seen\n1,yes\n2,maybe\n");
    expect_usage_error("fit gamma typo.csv --event seen",
                       {"typo.csv, line 3, column seen", "maybe"});
}

TEST_F(Models, EachSequencesRowsAreBroughtTogether) {
    const auto row = [](int site, int animal, int step, const Texts &labels) {
        return std::to_string(site) + "," + labels[animal] + "," +
               std::to_string(sample(1000 * site + 100 * animal + step)) + "\n";
    };
    // The second site meets its animals in the other order.
    std::string mixed = "site,animal,x\n", sorted = mixed;
    for (int i = 0; i < 120; i++) {
        mixed += row(i % 2, (i / 2 + i) % 2, i / 4, {"wolf", "bear"});
        sorted += row(i / 60, (i / 30 + i / 60) % 2, i % 30, {"1", "2"});
    }
    write("mixed.csv", mixed);
    write("sorted.csv", sorted);
    const Csv expected = table_of("fit hmm sorted.csv --by site --sequence animal");
    EXPECT_THAT(expected.column("status"), ElementsAre("converged", "converged"));
    EXPECT_THAT(expected.text("model"), testing::EndsWith(" columns=x by=site sequence=animal"));
    EXPECT_EQ(table_of("fit hmm mixed.csv --by site --sequence animal").rows, expected.rows);
    EXPECT_NE(table_of("fit hmm sorted.csv --by site --columns x").fit(), expected.fit());

    write("gap.csv", mixed + "1,,3.5\n");
    EXPECT_THAT(table_of("fit hmm gap.csv --by site --sequence animal").column("status"),
                ElementsAre("converged", "bad_input"));
}

TEST_F(Models, EveryResultServesAsAStartAndAsATruth) {
    write("a.csv", replaced(wells_table({"A1"}, 200), "x,y", "x1,x2"));
    table_of("simulate poisson --truth 'weight=1,1,1 rate=2,12,40' --replicates 1 -o counts.csv");
    const std::tuple<std::string, std::string, std::string> cases[] = {
        {"gmm", "a.csv", "-k 3 --covariance diag"},
        {"poisson", "counts.csv", "-k 3"},
        {"kmeans", "a.csv", "-k 3"},
        {"gamma", "a.csv --columns x1 --limit 11", ""},
        {"hmm", "counts.csv", "-k 3 --emission poisson"},
        {"hmm", "a.csv", "--emission gmm --mixtures 3 --covariance spherical --max-iter 3"}};
    for (const auto &[model, data, form] : cases) {
        const auto fit_with = [command = joined({"fit", model, data})](const std::string &options) {
            return joined({command, options});
        };
        SCOPED_TRACE(fit_with(form));
        table_of(fit_with(form + " -o fits.csv --trace trace.csv"));
        const Csv first(read("fits.csv"));
        expect_same_point(table_of(fit_with("--start fits.csv --max-iter 0")), first);

        // With no updates, each replicate ends where it began, which is the truth.
        const Csv study =
            table_of("study " + model +
                     " --truth fits.csv --start fits.csv --replicates 2 "
                     "--samples 400 --max-iter 0 --reach none --save-replicates saved.csv");
        const std::string &parameter = first.header[first.header.size() - 4];
        EXPECT_NEAR(study.number(parameter + "_bias"), 0, 1e-9);
        EXPECT_NEAR(Csv(read("saved.csv")).number(parameter), first.number(parameter), 1e-9);
    }
}

TEST_F(Models, AnInfiniteLoglikPrintsAndReadsBack) {
    write("a.csv", "x\n1\n1\n5\n5\n");
    table_of("fit kmeans a.csv -o fits.csv");
    const Csv first(read("fits.csv"));
    EXPECT_EQ(first.text("loglik"), "inf");
    EXPECT_EQ(first.text("bic"), "-inf");
    EXPECT_EQ(table_of("fit kmeans a.csv --start fits.csv").text("mean_2"), "5");
}

TEST_F(Models, AdviceNamesOnlyOptionsThatTheModelHas) {
    write("flat.csv", "x\n2\n2\n2\n2\n");
    EXPECT_THAT(run("fit gmm flat.csv").err, HasSubstr("--regularize"));
    const std::string gamma = run("fit gamma flat.csv").err;
    EXPECT_THAT(gamma, Not(HasSubstr("converged")));
    EXPECT_THAT(gamma, Not(HasSubstr("--regularize")));
    EXPECT_THAT(gamma, Not(HasSubstr("-k")));
    write("halves.csv", "x\n1.5\n2\n3\n");
    EXPECT_THAT(run("fit poisson halves.csv").err, HasSubstr("columns of counts"));
}

} // namespace
