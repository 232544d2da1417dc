// emfit study --resume.
#include "study_resume.h"

#include <csignal>

namespace {

class StudyResume : public Command {
  protected:
    // A shell would have its background jobs ignore SIGINT.
    Outcome stop(const std::string &arguments, int signal) const {
        return shell(until_it_has_saved("env --default-signal=INT \"$EMFIT\" " + arguments) +
                     "kill -" + std::to_string(signal) + " $!; wait $!");
    }
};

TEST_F(StudyResume, AfterEachSignalItGivesTheBytesOfAnUnbrokenRun) {
    table_of(std::string(long_study) + "--threads 1 -o whole.csv --save-replicates whole_rows.csv");
    for (const std::string rows : {"", " --save-replicates rows.csv"}) {
        const std::string study = std::string(long_study) + "--resume -o out.csv" + rows;
        write("out.csv", "old");
        for (const int signal : {SIGKILL, SIGINT, SIGTERM}) {
            const Outcome stopped = stop(study + " --threads 1", signal);
            ASSERT_EQ(stopped.code, 128 + signal) << stopped.err;
            EXPECT_EQ(stopped.err.find("--resume") != std::string::npos, signal != SIGKILL);
            EXPECT_EQ(read("out.csv"), "old");
        }
        table_of(study + " --threads 3 --chunk 100");
        EXPECT_EQ(read("out.csv"), read("whole.csv"));
    }
    EXPECT_TRUE(read("rows.csv") == read("whole_rows.csv"));
    EXPECT_THAT(files(), ElementsAre("out.csv", "out.csv.json", "rows.csv", "whole.csv",
                                     "whole.csv.json", "whole_rows.csv"));
}

TEST_F(StudyResume, ItKeepsItsDeviceAndRefusesAnotherStudy) {
    write("design.csv", "1,0\n0,1\n1,1\n");
    const std::string study = "study linear --truth theta=1,2 --design design.csv --replicates 9 "
                              "--chunk 2 -o out.csv --resume ";
    // The run fails at its very end.
    ASSERT_EQ(shell("ln -s /dev/full out.csv.json").code, 0);
    ASSERT_EQ(run(study + "--device cpu:baseline").code, 1);
    std::filesystem::remove(folder / "out.csv.json");
    const std::string saved = read("out.csv.checkpoint");
    expect_usage_error(study + "--seed 77", {"cannot resume", "--seed"});
    expect_usage_error(study + "--save-replicates rows.csv", {"--save-replicates"});
    write("design.csv", "1,0\n0,1\n1,2\n");
    expect_usage_error(study, {"--design has changed"});
    EXPECT_EQ(read("out.csv.checkpoint"), saved);
    write("design.csv", "1,0\n0,1\n1,1\n");
    EXPECT_THAT(run(study).err, HasSubstr("on cpu:baseline"));
}

// They hold every replicate, and `seconds` shows that none was fitted again.
TEST_F(StudyResume, StoredCheckpointsStillOpen) {
    const std::filesystem::path stored = EMFIT_STORED_RESULTS;
    const std::string study =
        "study gmm --truth 'weight=.5,.5 mean=-2,2 variance=1,1' --samples 30 "
        "--replicates 4 --max-iter 40 --intervals wald --sweep k=2,1..2 -o out.csv --resume";
    for (const std::string kind : {"tally", "parts"}) {
        std::filesystem::copy(stored / ("study-1-" + kind + ".checkpoint"),
                              folder / "out.csv.checkpoint");
        table_of(study + (kind == "parts" ? " --save-replicates rows.csv" : ""));
        const Csv summary(read("out.csv")), wanted(read(stored / ("study-1-" + kind + ".csv")));
        for (const std::string &name : wanted.header)
            for (size_t row = 0; row < 2; row++)
                EXPECT_TRUE(summary.text(name, row) == wanted.text(name, row) ||
                            std::abs(summary.number(name, row) - wanted.number(name, row)) < 1e-12)
                    << name;
    }
    EXPECT_EQ(read("rows.csv"), read(stored / "study-1-rows.csv"));
}

} // namespace
