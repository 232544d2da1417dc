// Each model's standard errors, against second differences of a log-likelihood of the tests' own.
#include "support/data_sets.h"
#include "support/errors.h"
#include "support/errors_reference.h"
#include "support/gamma_plan.h"
#include "support/linear_plan.h"
#include "support/reference.h"
#include "support/reference_hmm.h"
#include "support/reference_prior.h"
#include "support/signals_plan.h"

namespace {

using namespace errors_reference;

DEVICE_SUITE(Errors, all_devices());
FIXTURE_SUITE(GammaTest, GammaErrors, all_devices());
FIXTURE_SUITE(LinearTest, LinearErrors, all_devices());
FIXTURE_SUITE(SignalsTest, SignalErrors, all_devices());

std::string spread_name(const Mixture &shape) {
    return is_matrix(shape.covariance) && shape.d > 1 ? "covariance" : "variance";
}

struct Held {
    std::set<int> weights = {}, means = {};
    bool spreads = false;
};

Verdict mixture_errors_agree(Plan &plan, const Problem &problem, const Held &held = {}) {
    const std::string spread = spread_name(problem.start);
    const Names names = {"weight", "mean", spread};
    const bool has_prior = emfit_plan_get(plan.get(), "prior") != std::string("none");
    const Outputs fit = fit_with_errors(plan.bind({problem.data}), names)[0];
    const auto objective = [&](const Blocks &at) {
        Mixture mixture = problem.start;
        mixture.weight = at.at("weight");
        mixture.mean = at.at("mean");
        mixture.spread = at.at(spread);
        return reference::loglik(problem.data, mixture) +
               (has_prior ? reference::log_prior(problem.data, mixture) : 0);
    };
    Freedoms freedoms;
    add_shares(freedoms, fit, "weight", problem.start.k, held.weights);
    add_each(freedoms, fit, "mean", held.means);
    if (!held.spreads)
        add_spreads(freedoms, spread, problem.start);
    return has_errors(fit, errors(objective, blocks_in(fit, names), freedoms));
}

TEST_P(Errors, OfGaussianMixturesWithEachCovariance) {
    for (const Covariance covariance : all_covariances) {
        for (const int d : {1, 3}) {
            TRACE(name_of(covariance) << " d=" << d);
            const Problem problem = overlapping({covariance, 2, d, 150});
            EXPECT_TRUE(mixture_errors_agree(plan().start(problem.start), problem));
        }
    }
}

TEST_P(Errors, FollowTheSortedComponentsUnderEveryAlgorithm) {
    const Problem problem = separated({Full, 3, 2, 70});
    for (const char *algorithm : {"auto", "sage", "nem"}) {
        TRACE(algorithm);
        EXPECT_TRUE(mixture_errors_agree(
            plan("restarts=2").shape(Full, 3).set("algorithm", algorithm), problem));
    }
}

TEST_P(Errors, WithSampleWeightsMissingValuesAndAPrior) {
    for (const Covariance covariance : all_covariances) {
        Problem problem = separated({covariance, 2, 2, 50});
        problem.data = with_weights(with_holes(problem.data, 0.15));
        for (const char *options :
             {"", "prior=conjugate prior_shrinkage=2 prior_dof=5 prior_scale=3"}) {
            TRACE(name_of(covariance) << " " << options);
            EXPECT_TRUE(mixture_errors_agree(plan(options).start(problem.start), problem));
        }
    }
}

TEST_P(Errors, TakeHeldParametersAsKnown) {
    const Problem problem = separated({Full, 3, 2, 70});
    const std::vector<std::pair<const char *, Held>> cases = {
        {"fix=weight_2", {{1}}},
        {"weights=equal", {{0, 1, 2}}},
        {"fix=mean_1_x2,mean_2_x1,mean_3", {{}, {1, 2, 4, 5}}},
        {"fix=covariance,weight_1,weight_3", {{0, 2}, {}, true}}};
    for (const auto &[options, held] : cases) {
        TRACE(options);
        EXPECT_TRUE(mixture_errors_agree(plan(options).start(problem.start), problem, held));
    }
}

TEST_P(Errors, OfAProblemThatIsCutIntoSlices) {
    const Problem problem = separated({Tied, 2, 1, long_length()});
    EXPECT_TRUE(mixture_errors_agree(plan().start(problem.start), problem));
}

// One Gaussian has var(C_ab) = (C_aa C_bb + C_ab^2) / n, however correlated its features are.
TEST_P(Errors, KeepTheirDigitsWithExtremeUnitsAndCorrelation) {
    Data data = separated({Full, 1, 2, 60}).data;
    for (int i = 0; i < data.n(); i++)
        data.at(i, 1) = data.at(i, 0) + 1e-4 * data.at(i, 1);
    data = transformed(data, {1e12, 0}, {1e9, 1e-9});
    const Outputs fit =
        fit_with_errors(plan("k=1").bind({data}), {"weight", "mean", "covariance"})[0];
    const Numbers &c = fit.at("covariance");
    const auto root = [](double variance) { return std::sqrt(variance / 60); };
    const double across = root(c[0] * c[3] + c[1] * c[1]);
    EXPECT_TRUE(has_errors(
        fit, {{"weight", {0}},
              {"mean", {root(c[0]), root(c[3])}},
              {"covariance", {root(2 * c[0] * c[0]), across, across, root(2 * c[3] * c[3])}}}));
}

TEST_P(Errors, OfTheDeathNotices) {
    if (!has_data_sets())
        GTEST_SKIP() << "the data sets are not in " EMFIT_SHARED_DATA;
    Data data = read_columns("death_notices", 0, 1);
    data.weights = read_columns("death_notices", 1, 1).values;
    Plan poisson("device=" + GetParam().name, "poisson");
    const Outputs fit = fit_with_errors(poisson.bind({data}), {"weight", "rate"})[0];
    EXPECT_TRUE(close_to(fit.at("se_weight"), {0.195, 0.195}, 6e-4));
    EXPECT_TRUE(close_to(fit.at("se_rate"), {0.350, 0.250}, 6e-4));
}

// A mixture is a chain in which every row begins a sequence.
TEST_P(Errors, OfPoissonMixturesWithARateOfZero) {
    Sequences rows = hmm_problem(PoissonEmission, {Diag, 2, 2, 80}, 1, separated).rows;
    rows.data = with_holes(rows.data, 0.1);
    rows.data.values.resize(200, 0);
    rows.labels = labels_for(100, {1});
    Plan poisson("k=3 device=" + GetParam().name, "poisson");
    const Outputs fit = fit_with_errors(poisson.bind({rows.data}), {"weight", "rate"})[0];
    ASSERT_LT(fit.at("rate")[0] + fit.at("rate")[1], 1e-6);
    const auto loglik = [&](const Blocks &at) {
        return reference::loglik(rows, {PoissonEmission,
                                        3,
                                        at.at("weight"),
                                        Numbers(9, 1.0 / 3),
                                        {Diag, 3, 2, {}, at.at("rate")}});
    };
    Freedoms freedoms;
    add_shares(freedoms, fit, "weight", 3);
    add_each(freedoms, fit, "rate", {0, 1});
    Blocks expected = errors(loglik, blocks_in(fit, {"weight", "rate"}), freedoms);
    expected["rate"][0] = expected["rate"][1] = NAN;
    EXPECT_TRUE(has_errors(fit, expected, EMFIT_SE_BOUNDARY));
}

// `bound` lists the probabilities that should have no error.
Verdict chain_errors_agree(const std::string &options, const HmmProblem &problem,
                           const std::function<std::set<int>(const Numbers &)> &bound) {
    const Hmm &shape = problem.start;
    const std::string spread = spread_name(shape.components);
    const std::string location = shape.emission == PoissonEmission ? "rate" : "mean";
    Names names = {"initial", "transition", location};
    Plan plan(options, "hmm");
    plan.set("k", shape.states).bind({problem.rows.data});
    plan.set("emission", std::array{"gaussian", "poisson", "gmm"}[shape.emission]);
    if (shape.emission != PoissonEmission) {
        plan.set("covariance", name_of(shape.components.covariance));
        names.push_back(spread);
    }
    if (shape.emission == MixtureEmission)
        names.emplace_back("weight");
    const Numbers &labels = problem.rows.labels;
    if (!labels.empty())
        plan.input("sequence", emfit_dense_1d(labels.data(), EMFIT_FLOAT64, problem.rows.data.n()));
    const Outputs fit = fit_with_errors(plan, names)[0];
    const auto loglik = [&](Blocks at) {
        Hmm hmm = {shape.emission, shape.states, at["initial"], at["transition"], shape.components};
        hmm.components.mean = at[location];
        hmm.components.spread = at[spread];
        hmm.components.weight = at["weight"];
        return reference::loglik(problem.rows, hmm);
    };
    Freedoms freedoms;
    for (const char *block : {"initial", "transition"})
        add_shares(freedoms, fit, block, shape.states, bound(fit.at(block)));
    add_each(freedoms, fit, location);
    if (shape.emission != PoissonEmission)
        add_spreads(freedoms, spread, shape.components);
    if (shape.emission == MixtureEmission)
        add_shares(freedoms, fit, "weight", 2);
    Blocks expected = errors(loglik, blocks_in(fit, names), freedoms);
    int status = EMFIT_SE_OK;
    for (const char *block : {"initial", "transition"}) {
        for (const int element : bound(fit.at(block))) {
            expected[block][element] = NAN;
            status = EMFIT_SE_BOUNDARY;
        }
    }
    return has_errors(fit, expected, status);
}

std::set<int> zeros_and_ones(const Numbers &shares) {
    std::set<int> found;
    for (int i = 0; i < static_cast<int>(shares.size()); i++)
        if (shares[i] < 1e-5 || shares[i] > 1 - 1e-5)
            found.insert(i);
    return found;
}

TEST_P(Errors, OfHiddenMarkovModelsWithEachEmission) {
    for (const Emission emission : {GaussianEmission, PoissonEmission, MixtureEmission}) {
        TRACE("emission " << emission);
        const Covariance covariance = emission == GaussianEmission ? Full : Diag;
        HmmProblem problem = hmm_problem(
            emission, {covariance, 2, emission == MixtureEmission ? 1 : 2, 120}, 1, separated);
        problem.rows.data = with_holes(problem.rows.data, 0.1);
        problem.rows.labels = labels_for(120, {9, 14});
        EXPECT_TRUE(chain_errors_agree("restarts=2 device=" + GetParam().name, problem,
                                       [](const Numbers &) { return std::set<int>(); }));
    }
}

TEST_P(Errors, OfAChainWithMovesThatNeverHappen) {
    HmmProblem problem = hmm_problem(GaussianEmission, {Full, 3, 1, 90});
    Random random(3);
    for (int i = 0; i < 90; i++)
        problem.rows.data.values[i] = 4 * (i / 6 % 3) + random.normal();
    const auto bound = [](const Numbers &shares) {
        std::set<int> found = zeros_and_ones(shares);
        EXPECT_EQ(found.size(), 3U);
        return found;
    };
    EXPECT_TRUE(chain_errors_agree("restarts=1 device=" + GetParam().name, problem, bound));
}

TEST_P(GammaErrors, UnderEachKindOfCensoring) {
    const Names names = {"shape", "scale"};
    for (const Censoring censoring : {Uncensored, Right, Binned, Mixed}) {
        for (const std::string held : {"", "shape", "scale"}) {
            TRACE("censoring " << censoring << ", holding " << held);
            const Law law = {censoring == Right ? 0.4 : 9, 30};
            const gamma_reference::Rows rows = censored_sample(law, censoring, 40);
            const Columns columns = columns_of(rows);
            Plan own = gamma_plan();
            own.set("start", "shape=" + text_of(law.shape) + " scale=30").set("fix", held);
            for (const auto &[name, numbers] : columns)
                own.input(name, emfit_dense_1d(numbers.data(), EMFIT_FLOAT64, 40));
            const Outputs fit = fit_with_errors(own, names)[0];
            Freedoms freedoms;
            for (const std::string &name : names)
                if (name != held)
                    add_each(freedoms, fit, name);
            const auto loglik = [&](const Blocks &at) {
                return gamma_reference::loglik({at.at("shape")[0], at.at("scale")[0]}, rows);
            };
            EXPECT_TRUE(has_errors(fit, errors(loglik, blocks_in(fit, names), freedoms)));
        }
    }
}

TEST_P(LinearErrors, WithEitherKindOfDesignAndHeldColumns) {
    Random random(5);
    const int columns = 11;
    const LinearSystem system = {
        30 * normal_matrix(random, 25, columns), random_covariance(random, 25), {4, 7}};
    const Matrix y = 100 * normal_matrix(random, 25, 1), information = system.information();
    for (const DesignKind kind : both_designs) {
        for (const std::set<int> &held : {std::set<int>(), std::set{1, 6}}) {
            TRACE("design " << kind << ", held " << held.size());
            LinearPlan own = linear(held.empty() ? "" : "fix=theta_2,theta_7 algorithm=sage");
            const Outputs fit = fit_with_errors(own.system(system, kind).data({y}), {"theta"})[0];
            Freedoms freedoms;
            add_each(freedoms, fit, "theta", held);
            // The information does not depend on the data, and without any it rounds less.
            const auto loglik = [&](const Blocks &at) {
                const Matrix theta = column_of(at.at("theta"));
                return -0.5 * (theta.transposed() * information * theta).numbers()[0];
            };
            EXPECT_TRUE(has_errors(fit, errors(loglik, {{"theta", Numbers(columns)}}, freedoms),
                                   EMFIT_SE_OK, 1e-9));
        }
    }
}

TEST_P(SignalErrors, OfEveryForm) {
    Random random(2);
    for (const Scene &scene : every_form(0.2)) {
        const Record values = signals_reference::draw(scene, random);
        const std::string location = scene.kind == "tones"    ? "frequency"
                                     : scene.kind == "delays" ? "delay"
                                                              : "angle";
        Names names = {location, "amplitude_re", "amplitude_im", "noise_variance"};
        if (scene.parts() == 1)
            names.erase(names.begin() + 2);
        const auto loglik = [&](const Blocks &at) {
            Numbers all;
            for (const std::string &name : names)
                all.insert(all.end(), at.at(name).begin(), at.at(name).end());
            return signals_reference::loglik(scene, values, all);
        };
        const std::string fix =
            "fix=" + location + "_1,amplitude_re_2" + (scene.columns > 1 ? "_x1" : "");
        for (const bool holds : {false, true}) {
            TRACE(name_of(scene) << (holds ? ", holding some" : ""));
            Plan own = plan_for(scene, holds ? fix : "");
            bind(own.set("start", text_of(scene, scene.truth)).set("tol=1e-13"), scene, {values});
            const Outputs fit = fit_with_errors(own, names)[0];
            Freedoms freedoms;
            for (const std::string &name : names)
                add_each(freedoms, fit, name,
                         holds && name == location         ? std::set{0}
                         : holds && name == "amplitude_re" ? std::set{scene.columns}
                                                           : std::set<int>());
            EXPECT_TRUE(has_errors(fit, errors(loglik, blocks_in(fit, names), freedoms)));
        }
    }
}

} // namespace
