// The progress callback, and cancelling through it.
#include "support/devices.h"

#include <algorithm>
#include <thread>

namespace {

DEVICE_SUITE(Progress, all_devices());

struct Watcher {
    int64_t problems;
    int64_t cancel_at; // problems done; it also lets two reports pass, so that the fit is under way
    std::vector<int64_t> reports = {};
    std::thread::id thread = std::this_thread::get_id();

    static int report(void *user, int64_t done, int64_t problems) {
        auto &watcher = *static_cast<Watcher *>(user);
        EXPECT_EQ(std::this_thread::get_id(), watcher.thread);
        EXPECT_EQ(problems, watcher.problems);
        watcher.reports.push_back(done);
        return done >= watcher.cancel_at && watcher.reports.size() > 2;
    }

    emfit_error watch(Plan &fitter, const Batch &batch) {
        emfit_context_set_progress(fitter.context(), report, this);
        const emfit_error error = emfit_fit(fitter.bind(batch).bind_outputs().get(), 0);
        emfit_context_set_progress(fitter.context(), nullptr, nullptr);
        EXPECT_TRUE(std::is_sorted(reports.begin(), reports.end()));
        return error;
    }
};

Verdict cancelled(const Fit &fit) {
    const Verdict verdict = ended(fit, EMFIT_CANCELLED, EMFIT_REASON_CANCELLED);
    return verdict ? has_no_result(fit) : verdict;
}

TEST_P(Progress, EndsWithEveryProblemDoneAndChangesNoResult) {
    const Batch batch = batch_of_lengths({Full, 2, 1, 0}, {30, 0, long_length(), 50, 1, 20});
    Plan fitter = fixed("em", 2);
    const Fits expected = fitter.set("threads=3 chunk=2 restarts=1").fit(batch);
    Watcher watcher = {6, 7};
    EXPECT_EQ(watcher.watch(fitter, batch), EMFIT_OK);
    ASSERT_FALSE(watcher.reports.empty());
    EXPECT_EQ(watcher.reports.back(), 6);
    EXPECT_TRUE(same_bits(fitter.results(), expected));
}

TEST_P(Progress, CancellingKeepsTheFinishedProblems) {
    const int problems = sized(5000, 1000);
    const Data data = overlapping({Full, 2, 1, 30}).data;
    Plan fitter = fixed("em", sized(20000, 200));
    const Fit finished = fitter.set("threads=2 chunk=400 restarts=1").fit(data);
    Watcher watcher = {problems, 1};
    ASSERT_EQ(watcher.watch(fitter, Batch(problems, data)), EMFIT_ERROR_CANCELLED);
    int kept = 0;
    for (const Fit &fit : fitter.results()) {
        kept += fit.status != EMFIT_CANCELLED;
        ASSERT_TRUE(fit.status == EMFIT_CANCELLED ? cancelled(fit) : same_bits(fit, finished));
    }
    EXPECT_GE(kept, watcher.reports.back());
    EXPECT_LT(kept, problems);
    EXPECT_TRUE(same_bits(fitter.fit(data), finished));
}

// Ten million updates: the fit would take minutes if it were not interrupted.
TEST_P(Progress, CancellingInterruptsOneLongFit) {
    for (const int n : {sized(2000, 40), long_length()})
        for (const char *threads : {"threads=1", "threads=3"}) {
            TRACE("n=" << n << " " << threads);
            Plan fitter = fixed("em", 10000000);
            Watcher watcher = {1, 0};
            EXPECT_EQ(watcher.watch(fitter.set(threads), {separated({Full, 2, 1, n}).data}),
                      EMFIT_ERROR_CANCELLED);
            EXPECT_TRUE(cancelled(fitter.results()[0]));
            EXPECT_TRUE(contains(fitter.message(), "cancel"));
        }
}

} // namespace
