// emfit fit --resume.
#include "resume.h"

#include <csignal>
#include <cstring>

namespace {

namespace fs = std::filesystem;

class Resume : public Command {
  protected:
    void SetUp() override {
        Command::SetUp();
        write("a.csv", many_wells(40));
    }

    // Leaves a checkpoint that has every problem.
    void fail_at_the_end(const std::string &command) {
        const Outcome full = shell("ln -sf /dev/full out.csv.json; " + command);
        fs::remove(folder / "out.csv.json");
        EXPECT_EQ(full.code, 1) << full.err;
        EXPECT_THAT(full.err, HasSubstr("out.csv.checkpoint; to go on from it, add --resume"));
    }

    // The signature, the header and the records, cut as docs/scale.md describes them.
    Texts checkpoint_parts() const {
        const std::string file = read("out.csv.checkpoint");
        Texts parts = {file.substr(0, file.find('\n') + 1)};
        for (size_t at = parts[0].size(); at < file.size(); at += parts.back().size()) {
            uint64_t size = 0;
            std::memcpy(&size, file.data() + at, sizeof size);
            parts.push_back(file.substr(at, 16 + size));
        }
        return parts;
    }

    const std::string job = "fit gmm a.csv --by well --restarts 1 --max-iter 20 -o out.csv ";
    const std::string emfit = "\"$EMFIT\" ";
};

TEST_F(Resume, AfterEachSignalItGivesTheBytesOfAnUnbrokenRun) {
    const std::string traced = job + "--chunk 1 --algorithm nem --noise 1 --trace ";
    table_of(traced + "trace.csv");
    const std::string whole = read("out.csv") + read("out.csv.json") + read("trace.csv");
    for (const int signal : {SIGKILL, SIGINT, SIGTERM}) {
        write("out.csv", "earlier");
        // A shell would have its background jobs ignore SIGINT.
        const Outcome stopped =
            shell(until_it_has_a_checkpoint("env --default-signal=INT " + emfit + traced) +
                  "kill -" + std::to_string(signal) + " $!; wait $!");
        ASSERT_EQ(stopped.code, 128 + signal) << stopped.err;
        EXPECT_EQ(read("out.csv"), "earlier");
        EXPECT_THAT(run(traced + "trace.csv --resume").err, HasSubstr("from out.csv.checkpoint"));
        EXPECT_TRUE(read("out.csv") + read("out.csv.json") + read("trace.csv") == whole);
        EXPECT_THAT(files(), ElementsAre("a.csv", "out.csv", "out.csv.json", "trace.csv"));
    }
}

TEST_F(Resume, KilledRunsLeaveNoMoreFilesThanOneAndKeepOthersOutWhileTheyLive) {
    const std::string killed = "rm -f out.csv.checkpoint; " +
                               until_it_has_a_checkpoint(emfit + job + "--trace") + emfit + job +
                               "--resume; echo $?; kill -KILL $!; wait $!";
    const Outcome second = shell(killed);
    EXPECT_EQ(second.out, "2\n");
    EXPECT_THAT(second.err, HasSubstr("another emfit is writing out.csv"));
    const Texts left = files();
    shell(killed);
    EXPECT_EQ(files(), left);
}

TEST_F(Resume, ItFitsOnlyWhatATornOrScatteredCheckpointLacks) {
    write("a.csv", read("a.csv") + "W7,NA,1\n");
    table_of(job);
    const std::string whole = read("out.csv");
    fail_at_the_end(emfit + job + "--chunk 10");
    const Texts part = checkpoint_parts();
    ASSERT_EQ(part.size(), 6U);
    const std::string head = part[0] + part[1];
    const std::pair<std::string, const char *> cases[] = {
        {"", nullptr},
        {head.substr(0, 100), nullptr},
        {head + part[2].substr(0, 9), nullptr},
        {head + part[2] + part[3].substr(0, part[3].size() - 1), " 10 of them"},
        {head + part[2] + part[3] + replaced(part[4], "W21", "W12") + part[5], " 20 of them"},
        {head + part[2] + std::string(4096, '\0'), " 10 of them"},
        {head + part[5] + part[3], " 20 of them"}};
    for (const auto &[bytes, kept] : cases) {
        write("out.csv.checkpoint", bytes);
        const Outcome outcome = run(job + "--resume --chunk 7 --threads 3");
        EXPECT_EQ(outcome.code, 0) << outcome.err;
        EXPECT_EQ(outcome.err.find(kept ? kept : "resumed") != std::string::npos, kept != nullptr);
        EXPECT_EQ(read("out.csv"), whole);
    }
    const std::pair<std::string, const char *> refused[] = {
        {"notes", "not a checkpoint"},
        {replaced(head, "checkpoint 1", "checkpoint 2"), "a later emfit"},
        {replaced(head, "gmm", "hmm") + part[2], "header is damaged"},
        {head + part[2] + part[2], "a problem twice"}};
    for (const auto &[bytes, cause] : refused) {
        write("out.csv.checkpoint", bytes);
        expect_usage_error(job + "--resume", {cause});
        EXPECT_EQ(read("out.csv.checkpoint"), bytes);
    }
}

TEST_F(Resume, ItRefusesNamingWhatHasChangedAndKeepsTheDevice) {
    const std::string data = read("a.csv"),
                      start = "mean_1_x,mean_1_y,mean_2_x,mean_2_y\n1,1,9,9\n";
    const std::string started = job + "--start start.csv --resume ";
    write("start.csv", start);
    fail_at_the_end(emfit + started + "--chunk 30 --device cpu:baseline");
    const Texts part = checkpoint_parts();
    const std::string saved = part[0] + part[1] + part[2];
    write("out.csv.checkpoint", saved);
    expect_usage_error(started + "--max-iter 21", {"--max-iter was 20 and is now 21"});
    expect_usage_error(started + "--se --columns x,y", {"--se was not given", "--columns"});
    expect_usage_error(replaced(started, "gmm", "kmeans"), {"model was gmm and is now kmeans"});
    expect_usage_error(job + "--resume", {"--start is not given now"});
    write("start.csv", replaced(start, "9,9", "9,8"));
    expect_usage_error(started, {"--start has changed"});
    expect_usage_error(replaced(started, "start.csv", "- <start.csv"), {"--start has changed"});
    write("start.csv", start);
    write("a.csv", replaced(data, "W39", "X39"));
    expect_usage_error(started, {"a.csv has changed"});
    expect_usage_error("fit gmm a.csv --resume", {"--resume needs -o"});
    EXPECT_EQ(read("out.csv.checkpoint"), saved);

    write("moved.csv", data);
    const Outcome resumed = run(replaced(started, "a.csv", "moved.csv"));
    EXPECT_THAT(resumed.err, HasSubstr("on cpu:baseline"));
    EXPECT_THAT(resumed.err, HasSubstr("30 of them"));
}

TEST_F(Resume, WhatComesThroughAPipeIsCheckedToo) {
    std::vector<double> values(60);
    for (size_t i = 0; i < values.size(); i++)
        values[i] = sample(static_cast<int>(i));
    write("same.npy", npy_of("3, 20, 1", values));
    values[25]++;
    write("other.npy", npy_of("3, 20, 1", values));
    const std::string piped = emfit + "fit gmm - -o out.csv --chunk 1 --resume";
    fail_at_the_end("cat same.npy | " + piped);
    const Outcome refused = shell("cat other.npy | " + piped);
    EXPECT_EQ(refused.code, 2);
    EXPECT_THAT(refused.err, HasSubstr("changed"));
    EXPECT_THAT(shell("cat same.npy | " + piped).err, HasSubstr("3 of them"));
}

TEST_F(Resume, WithoutTheOptionEarlierWorkIsSetAsideAndSaidToBe) {
    fail_at_the_end(emfit + job);
    const std::string saved = read("out.csv.checkpoint");
    EXPECT_THAT(run(job + "-q --seed 5").err, HasSubstr("is now out.csv.checkpoint.old"));
    EXPECT_EQ(read("out.csv.checkpoint.old"), saved);
    fs::rename(folder / "out.csv.checkpoint.old", folder / "out.csv.checkpoint");
    table_of(job);
    EXPECT_THAT(files(), ElementsAre("a.csv", "out.csv", "out.csv.json")) << "it was all redone";
}

TEST_F(Resume, AFullDiskOrAClosedPipeKeepsTheWorkAndTheEarlierFile) {
    const std::string tabled = job + "--chunk 2 --candidates ";
    table_of(tabled + "/dev/null");
    const std::string whole = read("out.csv");
    const std::pair<std::string, const char *> cases[] = {
        {"ulimit -f 16; " + emfit + tabled + "/dev/null", "File too large"},
        {emfit + tabled + "/dev/full", "No space left"},
        {"mkfifo ../p; exec 3<>../p 4>../p 3<&-; " + emfit + tabled + "- >&4", "Broken pipe"}};
    for (const auto &[command, cause] : cases) {
        write("out.csv", "earlier");
        const Outcome failed = shell(command);
        EXPECT_EQ(failed.code, 1);
        EXPECT_THAT(failed.err, HasSubstr(cause));
        EXPECT_EQ(read("out.csv"), "earlier");
        EXPECT_THAT(files(), ElementsAre("a.csv", "out.csv", "out.csv.checkpoint", "out.csv.json"));
        EXPECT_THAT(run(tabled + "/dev/null --resume").err, HasSubstr("from out.csv.checkpoint"));
        EXPECT_EQ(read("out.csv"), whole);
    }
}

// Its record is inside it, and the last problem adds a column.
TEST_F(Resume, AnHdf5ResultHasTheSameBytesToo) {
    write("a.csv", read("a.csv") + "W39,NA,1\n");
    const std::string to_hdf5 = replaced(job, "out.csv", "out.h5") + "--chunk 3 --trace ";
    const Outcome unbroken = run(to_hdf5 + "more.csv");
    if (unbroken.code == 2 && unbroken.err.find("HDF5") != std::string::npos)
        GTEST_SKIP() << unbroken.err;
    const std::string whole = read("out.h5");
    EXPECT_EQ(run(to_hdf5 + "/dev/full").code, 1);
    fs::resize_file(folder / "out.h5.checkpoint", read("out.h5.checkpoint").size() / 2);
    EXPECT_THAT(run(to_hdf5 + "more.csv --resume").err, HasSubstr("from out.h5.checkpoint"));
    EXPECT_TRUE(read("out.h5") == whole);
    EXPECT_THAT(whole, HasSubstr("missing"));
}

// The whole job is one chunk, and would take many minutes.
TEST_F(Resume, ASlowJobSavesItsWorkLongBeforeTheEndOfAChunk) {
    write("a.csv", many_wells(4000));
    const Outcome stopped = shell(
        until_it_has_a_checkpoint(
            emfit + job + "--threads 1 --tol 0 --max-iter 20000 --algorithm em --candidates") +
        "kill -KILL $!; wait $!");
    ASSERT_EQ(stopped.code, 128 + SIGKILL) << stopped.err;
    uint64_t first_and_count[2];
    std::memcpy(first_and_count, checkpoint_parts().at(2).data() + 16, sizeof first_and_count);
    EXPECT_THAT(first_and_count, ElementsAre(0, testing::Lt(2000U)));
}

// It has every problem, and so needs no device.
TEST_F(Resume, AStoredCheckpointStillOpens) {
    const fs::path stored = EMFIT_STORED_RESULTS;
    write("a.csv", "well,x\nA1,1\nA1,2\nA1,4\nA1,9\nA2,3\nA2,NA\nA2,5\nA2,6\nA3,Inf\n");
    fs::copy(stored / "version-1-fit.checkpoint", folder / "out.csv.checkpoint");
    const Outcome outcome = run("fit gmm a.csv --by well -k 1 --se --trace trace.csv --candidates "
                                "all.csv -o out.csv --resume");
    EXPECT_THAT(outcome.err, HasSubstr("3 of them"));
    EXPECT_EQ(read("out.csv") + read("all.csv") + read("trace.csv"),
              read(stored / "version-1-fit.txt"));
}

} // namespace
