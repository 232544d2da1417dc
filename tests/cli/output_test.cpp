#include "command.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>

namespace {

namespace fs = std::filesystem;

class Output : public Command {
  protected:
    void SetUp() override {
        Command::SetUp();
        write("a.csv", wells_table({"A1", "A2", "A3"}));
        write("fits.csv", "earlier");
    }

    void expect_nothing_changed() {
        EXPECT_EQ(read("fits.csv"), "earlier");
        EXPECT_THAT(files(), ElementsAre("a.csv", "fits.csv"));
    }

    // The last row of each problem's trace must be its result.
    void expect_trace_ends_at_results(const std::string &arguments) {
        const Csv result = fit(arguments + " --trace trace.csv"), trace(read("trace.csv"));
        size_t end = 0;
        for (size_t row = 0; row < result.rows.size(); row++) {
            if (result.text("status", row) == "bad_input")
                continue;
            EXPECT_EQ(trace.text("iteration", end), "0");
            end += std::stoul(result.text("iterations", row)) + 1;
            for (const std::string &name : trace.header)
                EXPECT_EQ(trace.text(name, end - 1),
                          result.text(name == "iteration" ? "iterations" : name, row));
        }
        EXPECT_EQ(end, trace.rows.size());
    }
};

TEST_F(Output, HasTheDocumentedColumns) {
    const Csv result = fit("a.csv --columns x");
    EXPECT_THAT(result.header, ElementsAre("id", "status", "n", "iterations", "loglik", "bic",
                                           "weight_1", "weight_2", "mean_1", "mean_2", "variance_1",
                                           "variance_2", "model", "reason"));
    EXPECT_EQ(result.text("id"), "a.csv");
    EXPECT_EQ(result.text("reason"), "");
    EXPECT_NEAR(result.number("bic"), -2 * result.number("loglik") + 5 * std::log(120), 1e-10);
}

TEST_F(Output, AFileGetsARecordBesideIt) {
    const Outcome outcome = run("fit gmm a.csv --by well --seed 7 --device cpu -o fits.csv");
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr("Wrote fits.csv, fits.csv.json"));
    EXPECT_EQ(read("fits.csv"), run("fit gmm a.csv --by well --seed 7 --device cpu").out);
    for (const char *part :
         {R"("format_version": 1,)", R"("emfit_version": ")", R"("model": "gmm k=2)",
          R"("seed": 7,)", R"("device": "cpu:)", R"("max_iter": "10000")", R"("by": "well")",
          R"("rows": false)", "\"inputs\": [\n    \"a.csv\"", "\"columns\": [\n    \"x\""})
        EXPECT_THAT(read("fits.csv.json"), HasSubstr(part));
    EXPECT_THAT(files(), ElementsAre("a.csv", "fits.csv", "fits.csv.json"));
}

TEST_F(Output, NamesThatAreNotUtf8AreKeptInTheResult) {
    write("a.csv", replaced(read("a.csv"), ",x,", ",\xB5m long,"));
    fit("a.csv -o fits.csv");
    EXPECT_THAT(read("fits.csv"), HasSubstr("columns=\xB5m\\ long,y"));
    EXPECT_THAT(read("fits.csv.json"), HasSubstr("\"?m long\""));
}

TEST_F(Output, AnErrorLeavesAnExistingFileIntact) {
    expect_refusal("a.csv --columns z -o fits.csv --trace trace.csv", {"no column"});
    expect_nothing_changed();
}

TEST_F(Output, AFullDiskLeavesAnExistingFileIntact) {
    const Outcome limited = shell("ulimit -f 1; \"$EMFIT\" fit gmm a.csv --by well -o fits.csv");
    EXPECT_EQ(limited.code, 1);
    EXPECT_THAT(limited.err, HasSubstr("cannot write fits.csv"));
    for (const char *arguments : {"fit gmm a.csv -o fits.csv --trace /dev/full",
                                  "fit gmm a.csv > /dev/full", "--help > /dev/full"}) {
        const Outcome full = run(arguments);
        EXPECT_EQ(full.code, 1);
        EXPECT_THAT(full.err, HasSubstr("No space left"));
    }
    EXPECT_TRUE(fs::remove(folder / "fits.csv.checkpoint"));
    expect_nothing_changed();
}

TEST_F(Output, AClosedPipeIsAnError) {
    const Outcome outcome = shell("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; "
                                  "\"$EMFIT\" fit gmm a.csv >&4");
    EXPECT_EQ(outcome.code, 1);
    EXPECT_THAT(outcome.err, HasSubstr("Broken pipe"));
}

TEST_F(Output, UnusablePathsAreRefusedBeforeTheDataIsRead) {
    expect_refusal("absent.csv -o nowhere/fits.csv", {"cannot write nowhere/fits.csv"});
    expect_refusal("absent.csv -o .", {"Is a directory"});
    expect_refusal("absent.csv -o new/", {"Is a directory"});
    expect_refusal("a.csv -o fits.xlsx", {"does not write .xlsx", ".csv, .jsonl or .h5"});
    expect_refusal("a.csv --trace trace.NPY", {"does not write a table as .NPY"});
    expect_refusal("a.csv -o new.csv --trace ./new.csv", {"two outputs"});
    expect_refusal("a.csv --trace -", {"two outputs"});
    expect_nothing_changed();
}

TEST_F(Output, AnInputIsNeverOverwritten) {
    const std::string data = read("a.csv");
    fs::create_symlink("a.csv", folder / "link.csv");
    for (const char *arguments :
         {"a.csv -o ./a.csv", "a.csv --trace link.csv", "- -o a.csv < a.csv", "a.csv >> a.csv",
          "a.csv --start fits.csv -o fits.csv"})
        expect_refusal(arguments, {"also an input"});
    EXPECT_EQ(read("a.csv"), data);
}

TEST_F(Output, AnInputIsSafeUnderAnyNameAndFromTheFilesBesideAnOutput) {
    const std::string data = read("a.csv");
    for (const char *name : {"hard.csv", "b.csv.json", "c.csv.checkpoint", "d.csv.checkpoint.old"})
        fs::create_hard_link(folder / "a.csv", folder / name);
    fs::create_directory_symlink(".", folder / "here");
    for (const char *output : {"hard.csv", "here/a.csv", "b.csv", "c.csv", "d.csv"})
        expect_refusal(std::string("a.csv -o ") + output, {"also an input"});
    write("a.h5", "data");
    expect_refusal("a.h5:/values -o a.h5", {"also an input"});
    expect_refusal("a.csv -o new.csv --trace new.csv.checkpoint", {"two outputs"});
    expect_refusal(". -o new.csv", {"new.csv", "folder"});
    EXPECT_EQ(read("a.csv"), data);
}

TEST_F(Output, AnUnwritableFolderIsRefused) {
    // Root could write there, so the command goes without that power.
    const std::string limited = geteuid() == 0 ? "setpriv --bounding-set=-dac_override " : "";
    fs::permissions(folder, fs::perms::owner_read | fs::perms::owner_exec);
    for (const char *option : {"-o fits.csv", "--trace new.csv"}) {
        const Outcome outcome = shell(limited + "\"$EMFIT\" fit gmm a.csv " + option);
        EXPECT_EQ(outcome.code, 2);
        EXPECT_THAT(outcome.err, HasSubstr(".csv: Permission denied"));
    }
    fs::permissions(folder, fs::perms::owner_all);
    expect_nothing_changed();
}

TEST_F(Output, LinksAndModesSurvive) {
    const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
    fs::permissions(folder / "fits.csv", mode);
    fs::create_symlink("fits.csv", folder / "link.csv");
    fs::create_symlink("new.csv", folder / "dangling.csv");
    fit("a.csv -o link.csv");
    fit("a.csv -o dangling.csv");
    EXPECT_TRUE(fs::is_symlink(folder / "link.csv"));
    EXPECT_EQ(fs::status(folder / "fits.csv").permissions(), mode);
    EXPECT_EQ(Csv(read("fits.csv")).text("status"), "converged");
    EXPECT_EQ(read("new.csv"), read("fits.csv"));
}

TEST_F(Output, StreamsAreWrittenDirectlyAndGetNoRecord) {
    const std::string expected = run("fit gmm a.csv").out;
    EXPECT_EQ(run("fit gmm a.csv -o /dev/null --trace /dev/null > /dev/null").code, 0);
    EXPECT_EQ(shell("mkfifo pipe; cat pipe & \"$EMFIT\" fit gmm a.csv -o pipe; wait").out,
              expected);
    run("fit gmm a.csv -o /dev/stdout >> fits.csv");
    EXPECT_EQ(read("fits.csv"), "earlier" + expected);
    EXPECT_THAT(files(), ElementsAre("a.csv", "fits.csv", "pipe"));
}

TEST_F(Output, ATraceEndsAtTheResult) {
    write("a.csv", read("a.csv") + "A2,NA,1\n");
    expect_trace_ends_at_results("a.csv --by well");
    EXPECT_THAT(read("trace.csv"), testing::StartsWith("id,iteration,loglik,weight_1,"));
}

// Each trace here takes over a third of a slice, so the third problem begins a new one.
TEST_F(Output, ATraceKeepsItsNoiseAndStartsAcrossSlices) {
    write("a.csv", wells_table({"A1", "A2", "A3"}, 8));
    write("start.csv", "id,mean_1,mean_2\nA1,3,9\nA2,4,10\nA3,11,5\n");
    const std::string options = "a.csv --by well --columns x --start start.csv --algorithm nem "
                                "--noise-steps all --cooling 0.5 --noise-kind blind --tol 0 "
                                "--max-iter 200000 --device cpu -o fits.csv --trace /dev/stdout";
    const Csv ends(run("fit gmm " + options + " | grep -e ^id -e ^A.,200000,").out);
    EXPECT_EQ(ends.column("mean_1"), Csv(read("fits.csv")).column("mean_1"));
    EXPECT_EQ(ends.rows.size(), 3U);
}

// Reads the terminal until `text` has appeared, or the program has ended.
std::string read_until(int terminal, const std::string &text) {
    std::string shown;
    char next = 0;
    while (shown.find(text) == std::string::npos && ::read(terminal, &next, 1) == 1)
        shown += next;
    return shown;
}

TEST_F(Output, ATerminalShowsProgressAndCtrlCChangesNothing) {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    const std::string commands =
        script("exec \"$EMFIT\" fit gmm a.csv -o fits.csv --tol 0 --max-iter 10000000 "
               "--restarts 4096 2>") +
        ptsname(terminal);
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
        std::signal(SIGINT, SIG_DFL);
        execl("/bin/sh", "sh", "-c", commands.c_str(), nullptr);
        _exit(127);
    }
    EXPECT_THAT(read_until(terminal, "0/1"), HasSubstr("Fitting [...."));
    kill(child, SIGINT);
    EXPECT_THAT(read_until(terminal, "changed"), HasSubstr("cancelled"));
    int status = 0;
    waitpid(child, &status, 0);
    close(terminal);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
    expect_nothing_changed();
}

} // namespace
