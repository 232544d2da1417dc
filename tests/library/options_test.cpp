// Options, starts given as text, and the lists of what the library offers.
#include "support/checks.h"
#include "support/generate.h"

#include <set>

namespace {

Verdict set_refused(const char *name, const char *value, const std::string &part) {
    const Plan plan;
    return refused(plan, emfit_plan_set(plan.get(), name, value), part);
}

// Some faults show only once the plan has data, so either call may refuse.
Verdict use_refused(const std::string &options, const char *name, const char *value,
                    const std::string &part, int d = 1) {
    Plan plan(options);
    plan.bind(batch_of({Full, 2, d, 30}, 1));
    const emfit_error error = emfit_plan_set(plan.get(), name, value);
    return error ? refused(plan, error, part) : fit_refused(plan, part);
}

Mixture start_from(const std::string &options, const std::string &start, int d) {
    Plan plan("max_iter=0 " + options);
    return plan.set("start", start).fit(separated({Full, 2, d, 60}).data).mixture;
}

TEST(Options, AnUnknownNameGetsTheNearestOne) {
    EXPECT_TRUE(set_refused("max_itr", "5", "max_iter"));
    EXPECT_TRUE(set_refused("covarience", "diag", "covariance"));
    EXPECT_TRUE(set_refused("tolerance", "1", "did you mean tol?"));
    EXPECT_TRUE(set_refused("zzzzzz", "1", "zzzzzz"));
    EXPECT_TRUE(set_refused("covariance", "spherikal", "spherical"));
    const Plan plan;
    EXPECT_TRUE(refused(plan, emfit_context_set(plan.context(), "treads", "2"), "threads"));
    emfit_plan *other = nullptr;
    EXPECT_TRUE(refused(plan, emfit_plan_create(plan.context(), "gnm", &other), "gmm"));
    EXPECT_EQ(other, nullptr);
}

TEST(Options, EachScopeRefusesTheOthersOptions) {
    const Plan plan;
    EXPECT_TRUE(set_refused("threads", "2", "threads"));
    EXPECT_TRUE(refused(plan, emfit_context_set(plan.context(), "tol", "0"), "tol"));
}

TEST(Options, BadValuesAreRefusedByName) {
    const std::pair<const char *, const char *> cases[] = {{"k", "0"},
                                                           {"k", "4097"},
                                                           {"k", "2.5"},
                                                           {"k", "2x"},
                                                           {"k", ""},
                                                           {"tol", "-1"},
                                                           {"tol", "nan"},
                                                           {"tol", "1,5"},
                                                           {"regularize", "inf"},
                                                           {"max_iter", "-1"},
                                                           {"restarts", "0"},
                                                           {"max_iter", "10000001"},
                                                           {"noise", "-0.1"},
                                                           {"algorithm", "bfgs"},
                                                           {"precision", "float16"},
                                                           {"restarts", "4097"},
                                                           {"noise_steps", "some"},
                                                           {"seed", "99999999999999999999999"}};
    for (const auto &[name, value] : cases)
        EXPECT_TRUE(set_refused(name, value, name)) << name << "=" << value;
    const Plan plan;
    for (const char *name : {"threads", "chunk", "device_memory"})
        EXPECT_TRUE(refused(plan, emfit_context_set(plan.context(), name, "0"), name));
}

TEST(Options, AMalformedDeviceIsRefused) {
    for (const char *device : {"gpu", "cpu:sse9", "cpu:", ""}) {
        Plan plan;
        plan.bind(batch_of({Full, 2, 1, 30}, 1));
        const emfit_error error = emfit_context_set(plan.context(), "device", device);
        EXPECT_TRUE(error ? refused(plan, error, device) : fit_refused(plan, device)) << device;
    }
}

TEST(Options, ARefusedValueKeepsTheOldOneAndNullRestoresTheDefault) {
    const Plan plan("max_iter=7 threads=3");
    EXPECT_EQ(emfit_plan_set(plan.get(), "max_iter", "many"), EMFIT_ERROR_ARGUMENT);
    EXPECT_STREQ(emfit_plan_get(plan.get(), "max_iter"), "7");
    EXPECT_STREQ(emfit_plan_get(plan.get(), "threads"), "3");
    EXPECT_EQ(emfit_plan_set(plan.get(), "max_iter", nullptr), EMFIT_OK);
    EXPECT_EQ(emfit_context_set(plan.context(), "threads", nullptr), EMFIT_OK);
    EXPECT_STREQ(emfit_plan_get(plan.get(), "max_iter"), "10000");
    EXPECT_STREQ(emfit_plan_get(plan.get(), "threads"), "auto");
    EXPECT_EQ(emfit_plan_get(plan.get(), "no_such_option"), nullptr);
}

TEST(Options, NoiseOptionsNeedNem) {
    for (const auto &[name, value] : {std::pair{"noise", "1"},
                                      {"cooling", "1"},
                                      {"noise_steps", "all"},
                                      {"noise_kind", "blind"}}) {
        EXPECT_TRUE(use_refused("", name, value, name));
        EXPECT_TRUE(use_refused("algorithm=sage", name, value, "nem"));
        Plan in_either_order("max_iter=1");
        in_either_order.set(name, value).set("algorithm=nem");
        EXPECT_EQ(in_either_order.fit(separated({Full, 2, 1, 30}).data).iterations, 1);
    }
}

TEST(Options, TheTableDescribesEveryDocumentedOption) {
    std::set<std::string> names;
    Plan plan;
    for (int index = 0; const emfit_option_info *option = emfit_option_at("gmm", index); index++) {
        TRACE(option->name);
        EXPECT_TRUE(names.insert(option->name).second);
        EXPECT_STRNE(option->help, "");
        EXPECT_STREQ(emfit_plan_get(plan.get(), option->name), option->fallback);
        EXPECT_NO_THROW(plan.set(option->name, option->fallback));
    }
    std::set<std::string> documented = {
        "k",          "covariance", "regularize",    "algorithm",   "accelerate", "start",
        "fix",        "restarts",   "seed",          "stop",        "tol",        "max_iter",
        "precision",  "noise",      "cooling",       "noise_steps", "noise_kind", "device",
        "threads",    "chunk",      "device_memory", "truth",       "samples",    "features",
        "replicates", "sweep",      "criterion",     "search",      "reach"};
    documented.insert({"weights", "prior", "prior_shrinkage", "prior_dof", "prior_scale"});
    documented.insert({"intervals", "level", "test", "bootstrap", "exceedances"});
    EXPECT_EQ(names, documented);
    EXPECT_EQ(emfit_option_at("gmm", -1), nullptr);
    EXPECT_EQ(emfit_option_at("no_such_model", 0), nullptr);
}

TEST(Starts, TextListsComponentAfterComponentWithUpperTriangles) {
    const Mixture full = {Full, 2, 2, {.25, .75}, {1, 2, -3, 4}, {5, 1, 1, 6, 7, -2, -2, 8}};
    EXPECT_TRUE(close_to(start_from("", "weight=1,3 mean=1,2,-3,4 covariance=5,1,6,7,-2,8", 2),
                         full, 1e-13));
    const Mixture diag = {Diag, 2, 2, {.5, .5}, {1, 2, -3, 4}, {5, 6, 7, 8}};
    EXPECT_TRUE(close_to(
        start_from("covariance=diag", "  variance=5,6,7,8   mean=1,2,-3,4 weight=.5,.5 ", 2), diag,
        1e-13));
}

TEST(Starts, OneComponentsValuesServeForAll) {
    const Mixture expected = {Tied, 2, 2, {.5, .5}, {1, 2, -3, 4}, {5, 1, 1, 6, 5, 1, 1, 6}};
    EXPECT_TRUE(
        close_to(start_from("covariance=tied", "weight=1 mean=1,2,-3,4 covariance=5,1,6", 2),
                 expected, 1e-13));
}

TEST(Starts, TheListsGiveKUnlessItIsSet) {
    EXPECT_EQ(start_from("", "mean=-2,0,2 variance=1", 1).k, 3);
    EXPECT_EQ(start_from("", "variance=1", 1).k, 2);
    EXPECT_EQ(start_from("", "variance=1,2,3", 1).k, 3);
    EXPECT_TRUE(use_refused("k=2", "start", "mean=-2,0,2", "mean"));
}

TEST(Starts, BlocksLeftOutComeFromTheDefaultStart) {
    Mixture expected = start_from("restarts=1", "", 1);
    expected.spread = {3, 4};
    EXPECT_TRUE(close_to(start_from("", "variance=3,4", 1), expected, 1e-13));
}

TEST(Starts, AnArrayOverridesItsBlockOfTheText) {
    Plan plan("max_iter=0");
    plan.set("start", "weight=.2,.8 mean=0,1 variance=2,3");
    plan.starts({{Full, 2, 1, {}, {5, 6}}, {Full, 2, 1, {}, {8, 7}}});
    const Fits fits = plan.fit(batch_of({Full, 2, 1, 30}, 2));
    EXPECT_TRUE(close_to(fits[0].mixture, {Full, 2, 1, {.2, .8}, {5, 6}, {2, 3}}, 1e-13));
    EXPECT_TRUE(close_to(fits[1].mixture, {Full, 2, 1, {.2, .8}, {8, 7}, {2, 3}}, 1e-13));
}

TEST(Starts, FaultsInTheTextAreNamed) {
    EXPECT_TRUE(use_refused("", "start", "meen=1,2", "mean"));
    EXPECT_TRUE(use_refused("", "start", "mean", "mean"));
    EXPECT_TRUE(use_refused("", "start", "mean=", "mean"));
    EXPECT_TRUE(use_refused("", "start", "mean=1,two", "two"));
    EXPECT_TRUE(use_refused("", "start", "mean=1,,2", "mean"));
    EXPECT_TRUE(use_refused("", "start", "mean=1,2 mean=3,4", "mean"));
    EXPECT_TRUE(use_refused("", "start", "mean=1,2 weight=1,1,1", "start"));
    EXPECT_TRUE(use_refused("", "start", "mean=1,2,3", "mean", 2));
}

TEST(Starts, FaultsInFixAreNamed) {
    EXPECT_TRUE(use_refused("", "fix", "waight", "weight"));
    EXPECT_TRUE(use_refused("", "fix", "mean_3", "mean_3"));
    EXPECT_TRUE(use_refused("", "fix", "mean_0", "mean_0"));
    EXPECT_TRUE(use_refused("", "fix", "mean_1_x3", "mean_1_x3", 2));
    EXPECT_TRUE(use_refused("", "fix", "covariance_1_x1_x2", "covariance", 2));
}

TEST(Offerings, ModelsVersionAndStatusNames) {
    EXPECT_STREQ(emfit_version(), EMFIT_VERSION);
    ASSERT_NE(emfit_model_at(0), nullptr);
    EXPECT_STREQ(emfit_model_at(0)->name, "gmm");
    EXPECT_EQ(emfit_model_at(-1), nullptr);
    EXPECT_EQ(emfit_model_at(1000), nullptr);
    int status = 0;
    for (const char *name :
         {"converged", "max_iter", "degenerate", "bad_input", "failed", "cancelled"})
        EXPECT_STREQ(emfit_status_name(status++), name);
    EXPECT_EQ(emfit_status_name(status), nullptr);
    EXPECT_EQ(emfit_status_name(-1), nullptr);
}

TEST(Offerings, EveryListedDeviceFitsAndCpuMeansTheFirst) {
    const Data data = separated({Full, 2, 1, 30}).data;
    Plan plan;
    EXPECT_STREQ(emfit_plan_device(plan.get()), "");
    emfit_device_info info;
    bool has_gpu = false;
    for (int index = 0; emfit_device_at(index, &info); index++) {
        EXPECT_TRUE(converged(plan.set("device", info.name).fit(data)));
        EXPECT_STREQ(emfit_plan_device(plan.get()), info.name);
        has_gpu = has_gpu || contains(info.name, "cuda");
    }
    EXPECT_EQ(has_gpu, emfit_cuda_obstacle() == nullptr);
    ASSERT_TRUE(emfit_device_at(0, &info));
    plan.set("device=cpu").fit(data);
    EXPECT_STREQ(emfit_plan_device(plan.get()), info.name);
    EXPECT_FALSE(emfit_device_at(-1, &info));
}

TEST(Offerings, NearestName) {
    const char *const names[] = {"eruptions", "waiting", "weight"};
    EXPECT_STREQ(emfit_nearest_name("wating", names, 3), "waiting");
    EXPECT_STREQ(emfit_nearest_name("eruption", names, 3), "eruptions");
    EXPECT_EQ(emfit_nearest_name("velocity", names, 3), nullptr);
    EXPECT_EQ(emfit_nearest_name(std::string(5000, 'w').c_str(), names, 3), nullptr);
    EXPECT_EQ(emfit_nearest_name("waiting", names, 0), nullptr);
}

} // namespace
