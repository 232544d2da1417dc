// emfit-mpi on real ranks.
#include "resume.h"
#include "study_resume.h"

#include <csignal>

namespace {

// Open MPI, on this machine alone. Each rank leaves its process's number in ../rank.N, and runs the
// shell commands `first`, in which $R is its rank. A job that hangs is ended with code 124.
std::string mpirun(int ranks, const std::string &first = "") {
    return "TMPDIR=$PWD/.. timeout 120 '" EMFIT_MPIEXEC "' --allow-run-as-root --oversubscribe "
           "--bind-to none --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo "
           "--mca btl_vader_backing_directory $PWD/.. --mca btl_vader_single_copy_mechanism none "
           "--mca odls_base_sigkill_timeout 0 -x ASAN_OPTIONS=detect_leaks=0 -n " +
           std::to_string(ranks) + " sh -c 'R=$OMPI_COMM_WORLD_RANK; echo $$ >../rank.$R; " +
           first + "\nexec \"$@\"' sh ";
}

// For `first`. Telling emfit's leaks from Open MPI's own takes whole stacks, and a second a rank.
const char *const find_leaks =
    "printf \"leak:%s\\n\" libmpi libopen-pal libopen-rte libpmix libevent libhwloc >../leaks.$R; "
    "export ASAN_OPTIONS=fast_unwind_on_malloc=0 LSAN_OPTIONS=suppressions=$PWD/../leaks.$R";

int count_of(const std::string &part, const std::string &text) {
    return static_cast<int>((text.size() - replaced(text, part, "").size()) / part.size());
}

using Ranks = Command;

const char *const short_study =
    "study gamma --truth 'shape=2 scale=3' --replicates 500 --no-seconds ";

TEST_F(Ranks, AStudyThatIsKilledAndResumedHasTheBytesOfOneProcess) {
    table_of(std::string(long_study) + "--threads 1 -o whole.csv --save-replicates whole_rows.csv");
    const std::string study = program("emfit-mpi") + long_study +
                              "--threads 1 -o out.csv --save-replicates rows.csv --resume";
    const Outcome stopped =
        shell(until_it_has_saved(mpirun(3) + study) + "kill -TERM $(cat ../rank.*); wait $!");
    EXPECT_EQ(stopped.code, 128 + SIGTERM) << stopped.err;
    EXPECT_EQ(count_of("emfit: cancelled", stopped.err), 1) << stopped.err;
    EXPECT_THAT(files(), Not(testing::Contains("out.csv")));
    const Outcome killed =
        shell(until_it_has_saved(mpirun(2) + study) + "kill -KILL $(cat ../rank.1); wait $!");
    EXPECT_EQ(killed.code, 128 + SIGKILL) << killed.err;

    const Outcome finished = shell(mpirun(3, find_leaks) + study);
    ASSERT_EQ(finished.code, 0) << finished.err;
    EXPECT_EQ(count_of("Studied 2 points", finished.err), 1) << finished.err;
    EXPECT_EQ(read("out.csv"), read("whole.csv"));
    EXPECT_TRUE(read("rows.csv") == read("whole_rows.csv"));
    EXPECT_THAT(files(), ElementsAre("out.csv", "out.csv.json", "rows.csv", "whole.csv",
                                     "whole.csv.json", "whole_rows.csv"));
}

TEST_F(Ranks, AFitThatIsKilledAndResumedHasTheBytesOfOneProcess) {
    write("a.csv", many_wells(150) + "W90,NA,1\n");
    const std::string job = "fit gmm a.csv --by well --algorithm nem --noise 1 --restarts 1 "
                            "--max-iter 20 --threads 1 -o out.csv --resume --trace ";
    const auto outputs = [&] { return read("out.csv") + read("out.csv.json") + read("trace.csv"); };
    table_of(job + "trace.csv");
    const std::string whole = outputs();
    const Outcome unbroken =
        shell("rm *.json; " + mpirun(3) + program("emfit-mpi") + job + "trace.csv");
    EXPECT_EQ(count_of("Fitted 150 problems", unbroken.err), 1) << unbroken.err;
    EXPECT_TRUE(outputs() == whole);

    const Outcome killed = shell("rm out.* trace.csv; " +
                                 until_it_has_a_checkpoint(mpirun(3) + program("emfit-mpi") + job) +
                                 "kill -KILL $(cat ../rank.*); wait $!");
    EXPECT_EQ(killed.code, 128 + SIGKILL) << killed.err;
    const Outcome finished = shell(mpirun(2) + program("emfit-mpi") + job + "trace.csv");
    EXPECT_THAT(finished.err, HasSubstr("from out.csv.checkpoint"));
    EXPECT_TRUE(outputs() == whole);
    EXPECT_THAT(files(), ElementsAre("a.csv", "out.csv", "out.csv.json", "trace.csv"));
}

TEST_F(Ranks, AFitEndsWithTheMessageOfTheRankThatCannotReadItsData) {
    write("a.csv", many_wells(9));
    const Outcome outcome = shell("mkdir other; " + mpirun(3, "[ $R != 2 ] || cd other") +
                                  program("emfit-mpi") + "fit gmm a.csv --by well -o out.csv");
    EXPECT_EQ(outcome.code, 2) << outcome.err;
    EXPECT_EQ(count_of("cannot read a.csv: No such file or directory (rank 2", outcome.err), 1)
        << outcome.err;
    EXPECT_THAT(files(), ElementsAre("a.csv", "other"));
}

TEST_F(Ranks, ASignalToAnyOneRankCancelsTheJob) {
    const Outcome stopped = shell(until_it_has_saved(mpirun(2) + program("emfit-mpi") +
                                                     short_study + "--replicates 1e11 -o out.csv") +
                                  "kill -TERM $(cat ../rank.1); wait $!");
    EXPECT_EQ(stopped.code, 128 + SIGTERM) << stopped.err;
    EXPECT_EQ(count_of("emfit: cancelled", stopped.err), 1) << stopped.err;
    EXPECT_THAT(files(), testing::Contains("out.csv.checkpoint"));
    EXPECT_THAT(files(), Not(testing::Contains("out.csv")));
}

TEST_F(Ranks, AnErrorOnAnyRankEndsTheJobWithItsMessageOnce) {
    ASSERT_EQ(shell("mkdir other; seq 3 >a.csv; seq 2 4 >other/a.csv").code, 0);
    const std::string study = "study linear --truth theta=1 --design a.csv --replicates 1e11 ";
    const struct {
        const char *first, *options;
        int code;
        const char *cause;
    } cases[] = {{"", "--nonsense", 2, "--nonsense"},
                 {"[ $R != 2 ] || cd other", "-o out.csv", 2, "not those of rank 0 (rank 2, on "},
                 {"", "--save-replicates /dev/full", 1, "cannot write /dev/full"}};
    for (const auto &each : cases) {
        const Outcome outcome =
            shell(mpirun(3, each.first) + program("emfit-mpi") + study + each.options);
        EXPECT_EQ(outcome.code, each.code) << outcome.err;
        EXPECT_EQ(count_of("emfit: ", outcome.err), 1) << outcome.err;
        EXPECT_THAT(outcome.err, HasSubstr(each.cause));
    }
    EXPECT_THAT(files(), ElementsAre("a.csv", "other"));
}

TEST_F(Ranks, TheFirstRankRunsOtherCommandsAlone) {
    const std::string simulate = "simulate gamma --truth 'shape=2 scale=3' --replicates 2";
    const Outcome outcome = shell(mpirun(2) + program("emfit-mpi") + simulate);
    EXPECT_EQ(outcome.code, 0) << outcome.err;
    EXPECT_EQ(outcome.out, run(simulate).out);
}

TEST_F(Ranks, EachLocalRankTakesItsOwnGpu) {
    if (!is_built("emfit-mpi-cudasim"))
        GTEST_SKIP() << "built without the CUDA test double";
    const std::string study =
        std::string(short_study) + "--device cuda --replicates 8 --samples 20 --reach none";
    const Outcome outcome = shell(mpirun(4, "[ $R != 3 ] || export CUDA_SIM_DEVICES=1") +
                                  program("emfit-mpi-cudasim") + study);
    ASSERT_EQ(outcome.code, 0) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("4 ranks, on cuda:0, cuda:1, cuda:0, cuda:0\n"));
    EXPECT_EQ(outcome.out, shell(program("emfit-cudasim") + study).out);
}

// EMFIT_LETTER_BYTES=2200000000 goes past what MPI can count, and needs 9 GB.
TEST_F(Ranks, ResultsOfAnySizeArriveInOrderAndFewAreKeptWaiting) {
    const Outcome outcome =
        shell(mpirun(3) + program("ranks_probe") + "${EMFIT_LETTER_BYTES:-17000000} 300");
    ASSERT_EQ(outcome.code, 0) << outcome.err;
    const Csv found(outcome.out);
    EXPECT_THAT(found.number("units"), testing::DoubleNear(301, 1));
    EXPECT_EQ(found.number("large_results"), 3);
    EXPECT_LE(found.number("longest_lead"), 3 * 6 * 3) << "six claims a rank, of up to three units";
}

TEST_F(Ranks, ARankThatFailsOrStopsHalfWayEndsTheJob) {
    const std::pair<const char *, const char *> cases[] = {
        {R"([ $R = 0 ] || set -- "$1" 16 50)", "the ranks disagree on where the input ends"},
        {R"([ $R = 0 ] || set -- "$@" 50)", "a unit failed (rank 1, on "}};
    for (const auto &[first, cause] : cases) {
        const Outcome outcome = shell(mpirun(2, first) + program("ranks_probe") + "16 1000000000");
        EXPECT_EQ(outcome.code, 1) << outcome.err;
        EXPECT_EQ(count_of(cause, outcome.err), 1) << outcome.err;
    }
}

TEST_F(Ranks, TheExampleAgreesWithTheCommand) {
    const Outcome outcome = shell(mpirun(3) + program("example_mpi"));
    ASSERT_EQ(outcome.code, 0) << outcome.err;
    const Csv printed("name,value\n" + replaced(outcome.out, " ", ",")),
        summary = table_of(short_study);
    ASSERT_THAT(printed.column("name"), ElementsAre("converged", "shape_rmse"));
    EXPECT_EQ(printed.number("value", 0), summary.number("converged"));
    EXPECT_NEAR(printed.number("value", 1), summary.number("shape_rmse"), 1e-4);
}

} // namespace
