// Sizes past the limits of docs/options.md, and sizes past 32 bits.
#include "job.h"
#include "process.h"

#include <sys/mman.h>

#include <cstdlib>

namespace {

std::string repeated(const std::string &text, size_t times) {
    std::string all;
    while (times--)
        all += text;
    return all;
}

struct Excess {
    Recipe recipe;
    const char *message;
    const char *input = nullptr; // of that shape, with strides of 0
    std::vector<int64_t> shape = {};
};

emfit_error attempt(Job &job, const Excess &excess) {
    if (!excess.input)
        return job.advance();
    job.finish(1);
    const double one = 1;
    emfit_array array =
        emfit_dense(&one, EMFIT_FLOAT64, int(excess.shape.size()), excess.shape.data());
    std::fill_n(array.strides, array.rank, 0);
    emfit_plan_name_features(job.plan, nullptr, 0);
    job.unbind_outputs();
    const emfit_error error = emfit_plan_input(job.plan, excess.input, &array);
    return error ? error : job.advance();
}

TEST(Limits, EachIsRefusedByNameWithinAGigabyte) {
    const int64_t giga = 1 << 30;
    const std::vector<Excess> excesses = {
        {{"gmm", "fit"}, "4096", "values", {3, 24, 4097}},
        {{"gmm", "fit"}, "1073741824", "values", {3, giga + 1, 2}},
        {{"gmm", "fit"}, "1099511627776", "values", {1025 * giga, 24, 2}},
        {{"gmm", "fit", "k=5"}, "33554432", "values", {3, 24, 4096}},
        {{"gmm", "fit", "k=4097"}, "4096"},
        {{"gmm", "choice", "k=1..2000000000"}, "4096"},
        {{"gmm", "errors", "k=200"}, "1000"},
        {{"gmm", "fit", "threads=1025"}, "1024"},
        {{"gmm", "fit", "restarts=4097"}, "4096"},
        {{"gmm", "fit", "max_iter=10000001"}, "10000000"},
        {{"gmm", "fit", "samples=1073741825"}, "1073741824"},
        {{"gmm", "fit", "features=4097"}, "4096"},
        {{"gmm", "study", "replicates=1000000000001"}, "1000000000000"},
        {{"gmm", "parametric", "bootstrap=1000001"}, "1000000"},
        {{"gmm", "study", "sweep=seed=" + repeated("1,", 200000)}, "10000"},
        {{"gmm", "study", "sweep=seed=" + repeated("1,", 101) + ";tol=" + repeated("0,", 100)},
         "10000"},
        {{"hmm", "fit", "k=65"}, "64"},
        {{"linear", "fit"}, "limit", "design", {24, giga}},
        {{"linear", "rate"}, "limit", "design", {3000, 2049}},
        {{"signals", "fit"}, "limit", "values", {3, giga, 1}},
        {{"tomography", "fit", "shape=100000x100000"}, "limit"},
        {{"tomography", "fit", "shape=2000x2000&angles=65536"}, "must have"},
        {{"tomography", "fit"}, "must have", "system", {giga, 9}},
    };
    const auto refuses_all = [&] {
        limit_memory(giga);
        for (const Excess &excess : excesses) {
            Job job(excess.recipe);
            EXPECT_TRUE(refused(job, attempt(job, excess), excess.message)) << excess.message;
        }
        Job job({"gmm", "fit"});
        job.finish();
        const std::string text((64 << 20) + 1, '1');
        const char *const names[] = {"a", text.c_str() + text.size() - (1 << 16) - 1};
        EXPECT_TRUE(refused(job, emfit_plan_set(job.plan, "start", text.c_str()), "64 MiB"));
        EXPECT_TRUE(refused(job, emfit_plan_name_features(job.plan, names, 2), "65536"));
        return !HasFailure();
    };
    EXPECT_EQ(in_child(refuses_all), "");
}

// Pages that are never touched take no memory.
class SparseDoubles {
  public:
    static constexpr int64_t count = int64_t{1} << 33;
    double *const data =
        static_cast<double *>(mmap(nullptr, count * sizeof(double), PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    ~SparseDoubles() {
        munmap(data, count * sizeof(double));
    }
};

// Moves the array so that its problems lie 2^31 doubles apart.
emfit_array spread_out(emfit_array array, const std::string &bytes, double *memory) {
    const size_t each = bytes.size() / array.shape[0];
    for (int64_t problem = 0; problem < array.shape[0]; problem++)
        bytes.copy(reinterpret_cast<char *>(memory + (problem << 31)), each, problem * each);
    array.data = memory;
    array.strides[0] = int64_t{1} << (array.type == EMFIT_COMPLEX128 ? 30 : 31);
    return array;
}

TEST(Limits, ElementsMayLiePast32BitsOfOffset) {
    const SparseDoubles memory;
    if (memory.data == MAP_FAILED)
        GTEST_SKIP() << "this system does not overcommit memory";
    for (const Recipe &recipe : all_recipes()) {
        Job job(recipe);
        Results expected = job.finish();
        if (!expected.count("loglik"))
            continue;
        const emfit_array values =
            spread_out(job.arrays["simulated"], expected["simulated"], memory.data);
        const emfit_array loglik = spread_out(
            job.arrays["loglik"], std::string(3 * sizeof(double), '\0'), memory.data + 1000);
        emfit_plan_input(job.plan, "values", &values);
        emfit_plan_output(job.plan, "loglik", &loglik);
        job.repeat_last_step();
        EXPECT_TRUE(same(job.finish(), expected)) << recipe;
        EXPECT_EQ(memory.data[1000 + (int64_t{2} << 31)], job.numbers("loglik")[2]) << recipe;
    }
}

TEST(Limits, SoMayTheRowsOfARaggedBatch) {
    const SparseDoubles memory;
    if (memory.data == MAP_FAILED)
        GTEST_SKIP() << "this system does not overcommit memory";
    for (const char *analysis : {"fit", "choice", "nonparametric"}) {
        Job job({"poisson", analysis});
        const Results expected = job.finish();
        const int64_t first = (int64_t{1} << 32) - 30;
        const int64_t offsets[] = {first, first + 24, first + 48, first + 72};
        expected.at("simulated").copy(reinterpret_cast<char *>(memory.data + first), SIZE_MAX);
        const emfit_array arrays[] = {emfit_dense_1d(memory.data, EMFIT_FLOAT64, memory.count),
                                      emfit_dense_1d(offsets, EMFIT_INT64, 4)};
        emfit_plan_input(job.plan, "values", arrays);
        emfit_plan_input(job.plan, "offsets", arrays + 1);
        job.repeat_last_step();
        EXPECT_TRUE(same(job.finish(), expected)) << analysis;
    }
}

// EMFIT_TEST_PROBLEMS=70000 takes the batch past 2^31 values.
TEST(Limits, EveryCopyOfALongProblemGetsItsFit) {
    const char *setting = getenv("EMFIT_TEST_PROBLEMS");
    const int64_t problems = setting ? atoll(setting) : 20;
    Job job({"gmm", "fit", "replicates=1&samples=16384&k=1&max_iter=0&threads=2"});
    const double expected = (job.finish(), job.numbers("loglik")[0]);
    emfit_array values = job.arrays["simulated"];
    values.shape[0] = problems;
    values.strides[0] = 0;
    emfit_plan_input(job.plan, "values", &values);
    job.unbind_outputs();
    ASSERT_EQ(job.add_output("loglik"), EMFIT_OK);
    ASSERT_EQ(emfit_fit(job.plan, 0), EMFIT_OK) << job.message();
    EXPECT_EQ(job.numbers("loglik"), std::vector<double>(problems, expected));
}

} // namespace
