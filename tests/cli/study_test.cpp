// emfit simulate and emfit study.
#include "command.h"

#include <csignal>
#include <cstring>

namespace {

std::string with_truth(const std::string &command, const std::string &options) {
    return command + " gmm --truth 'weight=.5,.5 mean=-2,2 variance=4,4' " + options;
}

using Simulate = Command;
using Study = Command;

TEST_F(Simulate, TheArrayAndTheTableHoldTheSameValuesAndFitAlike) {
    const std::string draw =
        "simulate kmeans --truth mean=0,0,5,9 --features 2 --samples 30 --replicates 3";
    const Csv table = table_of(draw);
    EXPECT_THAT(table.header, ElementsAre("replicate", "x1", "x2"));
    ASSERT_EQ(table.rows.size(), 90);
    table_of(draw + " -o a.npy");
    const std::string array = read("a.npy");
    EXPECT_THAT(array.substr(0, 128), HasSubstr("'shape': (3, 30, 2)"));
    double values[90][2];
    ASSERT_EQ(array.size(), 128 + sizeof values);
    std::memcpy(values, array.data() + 128, sizeof values);
    for (size_t row = 0; row < 90; row++)
        EXPECT_THAT(values[row], ElementsAre(table.number("x1", row), table.number("x2", row)));
    for (const char *part : {R"("command": "simulate")", R"("replicates": "3")", "mean=0,0,5,9"})
        EXPECT_THAT(read("a.npy.json"), HasSubstr(part));

    const Csv from_array = table_of("fit kmeans a.npy"),
              from_pipe = table_of(draw + " | \"$EMFIT\" fit kmeans -");
    EXPECT_THAT(from_array.column("id"), ElementsAre("1", "2", "3"));
    EXPECT_EQ(from_pipe.column("id"), from_array.column("id"));
    EXPECT_EQ(from_pipe.fit(2), from_array.fit(2));
}

TEST_F(Simulate, AReplicateIsTheSameInAnyBatch) {
    // Each batch has three of these.
    table_of(with_truth("simulate", "--samples 300000 --replicates 5 -o all.npy"));
    table_of(with_truth("simulate", "--samples 300000 --replicates 3 --first 3 -o late.npy"));
    const size_t replicate = 300000 * sizeof(double);
    const std::string all = read("all.npy").substr(128);
    EXPECT_TRUE(all.substr(2 * replicate) == read("late.npy").substr(128));
    EXPECT_FALSE(all.substr(0, replicate) == all.substr(3 * replicate, replicate));
    EXPECT_THAT(table_of(with_truth("simulate", "--samples 1 --replicates 2 --first 7"))
                    .column("replicate"),
                ElementsAre("7", "8"));
}

TEST_F(Simulate, RefusesWhatItCannotDraw) {
    write("two.csv", "mean_1,mean_2\n1,2\n3,4\n");
    write("gap.csv", "mean_1,mean_2\n1,\n");
    write("one.csv", "mean_1,mean_2\n1,2\n");
    expect_usage_error("simulate gmm", {"--truth"});
    expect_usage_error("simulate gmm --truth weight=1,1 mean=1,2", {"'mean=1,2'", "Quote"});
    expect_usage_error("simulate gmm --truth mean=1,2", {"--truth: weight is missing"});
    expect_usage_error(with_truth("simulate", "--first 0"), {"--first", "from 1"});
    expect_usage_error(with_truth("simulate", "-o a.npz"), {".npy"});
    expect_usage_error("simulate kmeans --truth absent.csv", {"neither a file nor a list"});
    expect_usage_error("simulate kmeans --truth two.csv", {"two.csv has 2 rows"});
    expect_usage_error("simulate kmeans --truth gap.csv", {"gap.csv, line 2, column mean_2"});
    expect_usage_error("simulate kmeans --truth one.csv -o one.csv", {"also an input"});
    EXPECT_THAT(files(), ElementsAre("gap.csv", "one.csv", "two.csv"));
}

TEST_F(Simulate, AResultDrawsWhatItsValuesDraw) {
    write("truth.csv", "variance_1_a b,variance_1_c,mean_1_c,mean_1_a b,weight_1,model\n"
                       "1,4,7,3,1,\"gmm k=1 covariance=diag columns=a\\ b,c\"\n");
    EXPECT_EQ(table_of("simulate gmm --replicates 1 --truth truth.csv").rows,
              table_of("simulate gmm --replicates 1 --truth 'weight=1 mean=3,7 variance=1,4' "
                       "--features 2 --covariance diag")
                  .rows);
}

TEST_F(Study, OneReplicateCanBeDrawnAndFittedAgain) {
    const std::string fit_options =
        " --algorithm nem --noise 1 --seed 5 --start 'weight=.5,.5 mean=normal(0,2) variance=9'";
    table_of(with_truth("study", "--replicates 8 --save-replicates saved.csv" + fit_options));
    const Csv saved(read("saved.csv"));
    EXPECT_THAT(saved.column("replicate"), ElementsAre("1", "2", "3", "4", "5", "6", "7", "8"));
    for (const std::string file : {"one.npy", "one.csv"}) {
        table_of(with_truth("simulate", "--seed 5 --first 7 --replicates 1 -o " + file));
        const Csv alone = fit(joined({file, "--first 7", fit_options}));
        EXPECT_EQ(alone.text("id"), "7");
        for (const char *column : {"status", "iterations", "loglik"})
            EXPECT_EQ(alone.text(column), saved.text(column, 6)) << column;
        EXPECT_THAT(
            (Texts{alone.text("mean_1"), alone.text("mean_2")}),
            testing::UnorderedElementsAre(saved.text("mean_1", 6), saved.text("mean_2", 6)));
        EXPECT_NE(fit(file + fit_options).fit(), alone.fit());
    }
}

TEST_F(Study, CrossesSweepsAndWritesItsFiles) {
    const Outcome outcome =
        run(with_truth("study", "--replicates 5 --start truth --tol 0 --sweep samples=30,60 "
                                "--sweep max-iter=2,3 -o study.csv --save-replicates saved.csv"));
    ASSERT_EQ(outcome.code, 0) << outcome.err;
    const Csv summary(read("study.csv"));
    EXPECT_THAT(summary.column("samples"), ElementsAre("30", "30", "60", "60"));
    EXPECT_THAT(summary.column("iterations_mean"), ElementsAre("2", "3", "2", "3"));
    EXPECT_EQ(Csv(read("saved.csv")).rows.size(), 20);
    EXPECT_THAT(read("study.csv.json"), HasSubstr(R"("sweep": "samples=30,60;max_iter=2,3")"));
    EXPECT_THAT(outcome.err, HasSubstr("Wrote study.csv, study.csv.json, saved.csv"));
    expect_usage_error(with_truth("study", "--sweep nose=1,2"), {"--sweep", "did you mean"});
}

TEST_F(Study, SaysWhichNoiseIsBestInEachGroup) {
    const Outcome outcome =
        run(with_truth("study", "--samples 200 --replicates 300 --fix weight,mean --start "
                                "variance=20.25,25 --algorithm nem "
                                "--sweep noise=0,2 --sweep noise-steps=0,3"));
    EXPECT_THAT(Csv(outcome.out).column("best_noise"), ElementsAre("none", "2", "none", "2"));
    for (const char *part :
         {"Studied 4 points in 1200 fits", " on cpu", "iterations_mean",
          "noise_steps=0: No noise is best", "noise_steps=3: The best noise is 2:"})
        EXPECT_THAT(outcome.err, HasSubstr(part));
}

TEST_F(Study, ReportsFitsThatDidNotConverge) {
    const std::string study = with_truth("study", "--replicates 4 --start truth");
    const Outcome quiet = run(study + " --fix weight,mean --strict --quiet");
    EXPECT_EQ(quiet.code, 0);
    EXPECT_EQ(quiet.err, "");
    EXPECT_EQ(run(study + " --max-iter 1").code, 0);
    const Outcome strict = run(study + " --max-iter 1 --strict");
    EXPECT_EQ(strict.code, 3);
    EXPECT_EQ(Csv(strict.out).text("max_iter"), "4");
    for (const char *part :
         {"4 fits ended max_iter", "Raise --max-iter", "--first I", "4 of 4 fits"})
        EXPECT_THAT(strict.err, HasSubstr(part));
}

TEST_F(Study, ASignalOrAFullDiskChangesNoFile) {
    write("out.csv", "old");
    for (const std::string command : {"simulate", "study"}) {
        const std::string endless =
            "\"$EMFIT\" " + with_truth(command, "--replicates 1e11 -o out.csv");
        const Outcome stopped =
            shell(endless + " & while kill -0 $! && [ $(ls -A | wc -l) -lt 3 ]; do sleep 0.01; "
                            "done; sleep 0.1; kill $!; wait $!");
        EXPECT_EQ(stopped.code, 128 + SIGTERM);
        EXPECT_THAT(stopped.err, HasSubstr("cancelled"));
    }
    std::filesystem::remove(folder / "out.csv.checkpoint");
    const Outcome full = run(
        with_truth("study", "--max-iter 2 --reach none -o out.csv --save-replicates /dev/full"));
    EXPECT_EQ(full.code, 1);
    EXPECT_THAT(full.err, HasSubstr("cannot write /dev/full"));
    EXPECT_THAT(files(), ElementsAre("out.csv", "out.csv.checkpoint"));
    EXPECT_EQ(read("out.csv"), "old");
}

} // namespace
