// A fit in chunks is the fit of the whole batch, in the memory of a chunk.
#include "command.h"
#include "pace_of_calls.h"

#include <cmath>
#include <cstdlib>

namespace {

using Streaming = Command;

std::vector<double> samples(int count) {
    std::vector<double> values(count);
    for (int i = 0; i < count; i++)
        values[i] = sample(i % 997) + 1;
    return values;
}

// One call of the library fits each of these whole, so the first run is the reference.
TEST_F(Streaming, AnyChunksAndThreadsGiveTheSameBytesAndSummary) {
    write("a.csv", wells_table({"A1", "A2", "A3", "A4", "A5"}, 24));
    write("ragged.csv", read("a.csv") + "A2,1,2\nA6,1,Inf\nA5,3,NA\n");
    write("start.csv", "id,mean_1,mean_2\nA5,3,9\nA1,4,10\nB,0,0\nA2,11,5\nA4,2,8\nA3,5,7\n");
    write("y.npy", npy_of("7, 6, 1", samples(42)));
    write("design.npy", npy_of("7, 6, 2", samples(84)));
    const char *const cases[] = {
        "gmm ragged.csv --by well --algorithm nem --noise 1 --rate --trace more.csv --first 4",
        "gmm ragged.csv --by well -k 1..2 --covariance diag,full --se --candidates more.csv",
        "gmm a.csv --by well --columns x -k 1 --test bootstrap --bootstrap 9 --restarts 1",
        "gmm a.csv --by well --columns x --start start.csv --prior conjugate --trace more.csv",
        "gamma y.npy --intervals nonparametric --bootstrap 19 --level 0.8",
        "linear y.npy --design design.npy --se",
        "linear y.npy --design '1,0;1,1;1,2;1,3;1,4;1,6' --algorithm sage --max-iter 9",
        "linear ragged.csv --by well --columns y --design intercept,x"};
    for (const char *arguments : cases) {
        const auto everything = [&](const std::string &how) {
            const Outcome outcome =
                shell(joined({": >more.csv; : >out.csv; \"$EMFIT\" fit", arguments, how}));
            EXPECT_EQ(outcome.code, 0) << outcome.err;
            const size_t details = outcome.err.find('\n');
            return outcome.out + read("out.csv") + read("more.csv") +
                   outcome.err.substr(details, outcome.err.find("Wrote") - details);
        };
        const std::string whole = everything("--threads 1");
        EXPECT_EQ(everything("--chunk 1 --threads 1 -o out.csv"), whole) << arguments;
        EXPECT_EQ(everything("--chunk 2 --threads 3"), whole) << arguments;
    }
}

TEST_F(Streaming, AColumnThatOnlyTheLastProblemCallsForIsInEveryRow) {
    write("a.csv", wells_table({"A1", "A2", "A3"}) + "A3,NA,1\n");
    fit("a.csv --by well --chunk 1 -o out.csv");
    EXPECT_THAT(Csv(read("out.csv")).column("missing"), ElementsAre("0", "0", "1"));
    fit("a.csv --by well -o whole.jsonl");
    fit("a.csv --by well --chunk 1 -o out.jsonl");
    EXPECT_EQ(read("out.jsonl"), read("whole.jsonl"));
}

TEST_F(Streaming, QValuesAreAcrossAllChunks) {
    write("a.csv", wells_table({"A", "B", "C", "D", "E", "F", "G"}, 14));
    const Csv result = fit("a.csv --by well --columns x -k 1 --test bootstrap --bootstrap 9 "
                           "--restarts 1 --chunk 2");
    const size_t count = result.rows.size();
    for (size_t row = 0; row < count; row++) {
        double least = 1;
        for (size_t other = 0; other < count; other++) {
            const double p = result.number("p_value", other);
            double rank = 0;
            for (size_t i = 0; i < count; i++)
                rank += result.number("p_value", i) <= p;
            if (p >= result.number("p_value", row))
                least = std::fmin(least, p * static_cast<double>(count) / rank);
        }
        EXPECT_DOUBLE_EQ(result.number("q_value", row), least);
    }
}

TEST_F(Streaming, AnErrorLateInTheInputLeavesNoRowsOnStandardOutput) {
    write("a.csv", wells_table({"A1", "A2", "A3"}) + "A3,1.o,2\n");
    expect_refusal("a.csv --by well --chunk 1", {"line 122"});
    write("a.csv", wells_table({"A1", "A2", "A3"}));
    write("start.csv", "id,mean_1,mean_2\nA1,3,9\nA2,4,10\nA4,11,5\n");
    expect_refusal("a.csv --by well --columns x --chunk 1 --start start.csv", {"'A3'"});
}

TEST_F(Streaming, AnIdMatchesWithoutTheSpacesThatATableDrops) {
    write(" a.csv", wells_table({"A1"}));
    write("b.csv", wells_table({"A1"}, 30));
    const Csv first = fit("' a.csv' b.csv | tee fits.csv");
    expect_same_point(fit("' a.csv' b.csv --start fits.csv --max-iter 0"), first);
}

// EMFIT_STREAMED_PROBLEMS=1000000 makes it the full size.
TEST_F(Streaming, MemoryDoesNotGrowWithTheProblems) {
    if (is_sanitized)
        GTEST_SKIP() << "a sanitizer keeps freed memory";
    const char *wanted = std::getenv("EMFIT_STREAMED_PROBLEMS");
    const int counts[] = {33000, wanted ? std::atoi(wanted) : 120000};
    const char *const commands[] = {
        "fit kmeans a.csv --by id -k 1 --max-iter 0 --restarts 1 -o fits.csv --trace -",
        "fit kmeans a.csv --by id --start fits.csv --max-iter 0", "predict fits.csv a.csv",
        "fit linear y.npy --design design.npy --max-iter 0"};
    double kibibytes[2][std::size(commands)];
    for (int size = 0; size < 2; size++) {
        const std::string count = std::to_string(counts[size]);
        shell("seq " + count +
              " | awk 'BEGIN { print \"id,x\" } { print \"well_\" $1 \",\" $1 }' >a.csv");
        write("y.npy", npy_of(count + ", 4, 1", std::vector<double>(4UL * counts[size], 1)));
        write("design.npy", npy_of(count + ", 4, 2", std::vector<double>(8UL * counts[size], 2)));
        // The peak is read while the last rows wait in the pipe.
        for (size_t i = 0; i < std::size(commands); i++) {
            const Outcome outcome = shell(joined(
                {R"(sh -c 'echo $$ >../pid; exec "$@"' sh "$EMFIT")", commands[i],
                 "--threads 1 --chunk 500 -q | { head -n $((", count, "- 15000)) >/dev/null;",
                 "awk '/^VmHWM/ { print $2 }' /proc/$(cat ../pid)/status; cat >/dev/null; }"}));
            ASSERT_EQ(outcome.err, "");
            kibibytes[size][i] = std::stod(outcome.out);
        }
    }
    for (size_t i = 0; i < std::size(commands); i++)
        EXPECT_LT(kibibytes[1][i], 1.1 * kibibytes[0][i] + 2048) << commands[i];
}

// Infinite values are refused at once, so these jobs only look long.
TEST_F(Streaming, AutoChoosesForTheWholeJobAndLeavesAGpuThatCannotHoldIt) {
    if (!is_built("emfit-cudasim"))
        GTEST_SKIP() << "built without the CUDA test double";
    const std::string command = program("emfit-cudasim") +
                                "fit gmm a.npy --threads 1 --tol 0 "
                                "--max-iter 10000000 --chunk 8 -o out.csv ";
    const struct {
        int problems, rows;
        const char *options, *device;
    } cases[] = {
        {8, 50, "", "cpu:"}, {24, 50, "", "cuda:0"}, {1, 200000, "--device-memory 1", "cpu:"}};
    for (const auto &each : cases) {
        write("a.npy",
              npy_of(std::to_string(each.problems) + ", " + std::to_string(each.rows) + ", 1",
                     std::vector<double>(1UL * each.problems * each.rows, INFINITY)));
        EXPECT_THAT(shell(command + each.options).err, HasSubstr(std::string("on ") + each.device));
        EXPECT_THAT(read("out.csv.json"), HasSubstr(R"("device": "auto")"));
    }
}

struct Paced {
    double longest_call = 0, seconds = 0;
    int calls = 0;
};

// On a made-up clock, `threads` problems at a time take as long as `seconds_at` says.
template <class Cost>
Paced paced(size_t problems, size_t threads, Cost seconds_at) {
    Paced run;
    pace speed = pace_begin(threads);
    for (size_t first = 0, done = 0; first < problems; first += done, run.calls++) {
        const double started = run.seconds;
        const size_t count = pace_begin_call(&speed, problems - first, started);
        for (done = 0; done < count && !pace_cuts_call(&speed, done, run.seconds);) {
            run.seconds += seconds_at(first + done);
            done = std::min(done + threads, count);
        }
        pace_end_call(&speed, run.seconds);
        run.longest_call = std::fmax(run.longest_call, run.seconds - started);
    }
    return run;
}

TEST(Pace, BoundsTheWorkBetweenRecordsAndKeepsCallsLong) {
    EXPECT_EQ(paced(8192, 4, [](size_t) { return 1e-4; }).calls, 1) << "a small job is one call";
    for (const double seconds : {0.01, 1.0, 10.0, 100.0}) {
        const Paced steady = paced(32768, 4, [&](size_t) { return seconds; });
        EXPECT_LE(steady.longest_call, std::fmin(450, std::fmax(2, 40 * seconds))) << seconds;
        EXPECT_LE(steady.calls, 2 + 8192 / (seconds < 15 ? 19 : 2)) << seconds;
        const Paced slowing =
            paced(32768, 4, [&](size_t at) { return at < 16384 ? 1e-5 : seconds; });
        EXPECT_LE(slowing.longest_call, 900) << seconds;
    }
}

} // namespace
