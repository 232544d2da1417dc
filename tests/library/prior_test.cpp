// The conjugate prior, and equal weights.
#include "support/gaussian.h"
#include "support/hmm.h"
#include "support/reference.h"
#include "support/reference_optimiser.h"
#include "support/reference_prior.h"
#include "support/study.h"

#include <cmath>

namespace {

DEVICE_SUITE(Prior, all_devices());
DEVICE_SUITE(PriorOptions, first_cpu());
FIXTURE_SUITE(HmmTest, PriorInChains, all_devices());

// clang-format off
const Data both = {{2, 10, -0.5, -10, 3.1, -28, 1, -1, 1.6, -6, 3.6, -19, -1.2, 7, 1.7, 8, 5.8, -28,
                    -1.9, -8, -0.3, -6, 7, -25, -0.2, 2, -1.9, 5, 5.7, -19, 1.8, -1, -1.2, -10,
                    3.5, -33, 1.5, 1, 1.1, -1, 3.2, -21, -0.6, -6, 2, 5, 5.1, -32}, 2};

struct MclustFit {
    const char *options;
    double loglik, bic;
    Mixture mixture;
};

// mclust 6.0.0: me(x, MODEL, unmap(1:24 %% 3 == 0), prior = priorControl(),
// control = emControl(tol = 1e-15)), where x is `both` or its first column.
const std::vector<MclustFit> of_mclust = {
    {"prior=conjugate", -54.491579516, 124.87342818, // V
     {Full, 2, 1, {0.841160075, 0.158839925}, {0.956458424, 5.91721209}, {2.5027366, 0.362685802}}},
    {"prior=conjugate", -55.258473802, 123.22916293, // E
     {Tied, 2, 1, {0.696842383, 0.303157617}, {0.480270486, 4.65261825}, {1.87913775, 1.87913775}}},
    {"prior=conjugate", -134.13727723, 303.2331466, // VVV
     {Full, 2, 2, {0.666667174, 0.333332826}, {0.307153041, -0.692716945, 4.62140437, -25.6042329},
      {1.40263854, 1.78622907, 1.78622907, 30.2810368,
       1.14443289, -0.651993981, -0.651993981, 19.32801}}},
    {"prior=conjugate", -133.59049084, 292.60541232, // EEE
     {Tied, 2, 2, {0.666669821, 0.333330179}, {0.307165288, -0.692790972, 4.62141411, -25.6042825},
      {1.47944634, 1.32462773, 1.32462773, 28.6486091,
       1.47944634, 1.32462773, 1.32462773, 28.6486091}}},
    {"prior=conjugate prior_scale=46.8808650362", -136.53334007, 301.66916462, // VVI
     {Diag, 2, 2, {0.66691996, 0.33308004}, {0.308463821, -0.699894068, 4.6220516, -25.6087538},
      {3.36701427, 29.7826744, 4.13743079, 17.6949114}}},
    {"prior=conjugate", -153.69779482, 329.64196645, // VII
     {Spherical, 2, 2, {0.666697858, 0.333302142},
      {0.307387661, -0.69363744, 4.62133204, -25.6046833}, {17.8449687, 11.6955714}}},
    // VVV, with a prior function that gives these three.
    {"prior=conjugate prior_shrinkage=3 prior_dof=9 prior_scale=5", -139.17092473, 313.30044159,
     {Full, 2, 2, {0.66266886, 0.33733114}, {0.531340348, -1.98119012, 3.81495268, -20.957875},
      {1.40511753, 0.832943116, 0.832943116, 28.1267429,
       1.85050066, -5.08120212, -5.08120212, 40.1556562}}},
    // V and EEE, with no prior and emControl(equalPro = TRUE).
    {"weights=equal", -54.797844137, 122.3079036,
     {Full, 2, 1, {0.5, 0.5}, {0.0863193197, 3.41146488}, {2.14359969, 4.41894058}}},
    {"weights=equal", -134.26555063, 290.77747806,
     {Tied, 2, 2, {0.5, 0.5}, {0.306274319, -0.68765732, 4.62499368, -25.6249297},
      {1.89859474, 2.31590079, 2.31590079, 35.4745537,
       1.89859474, 2.31590079, 2.31590079, 35.4745537}}},
};
// clang-format on

Data columns_of(const Data &data, const std::vector<int> &features) {
    Data chosen = {{}, static_cast<int>(features.size())};
    for (int i = 0; i < data.n(); i++)
        for (const int a : features)
            chosen.values.push_back(data.at(i, a));
    return chosen;
}

TEST_P(Prior, FitsAgreeWithMclust) {
    for (const auto &[options, loglik, bic, mixture] : of_mclust) {
        TRACE(options << " " << name_of(mixture.covariance) << " d=" << mixture.d);
        Plan own = plan(options);
        own.shape(mixture.covariance, 2).set("tol=1e-14");
        const Fit fit = own.fit(mixture.d == 1 ? columns_of(both, {0}) : both);
        EXPECT_TRUE(converged(fit));
        EXPECT_TRUE(close_to(fit.mixture, mixture, 1e-5));
        EXPECT_NEAR(fit.loglik, loglik, 1e-5);
        EXPECT_NEAR(fit.bic, bic, 2e-5);
    }
}

// mclust's VVI on scale(x), where its one scale is that of each feature.
TEST_P(Prior, DiagonalVariancesAgreeWithMclustOnStandardisedColumns) {
    Numbers mean(2), deviation(2);
    for (int e = 0; e < 48; e++)
        mean[e % 2] += both.values[e] / 24;
    for (int e = 0; e < 48; e++)
        deviation[e % 2] =
            std::hypot(deviation[e % 2], (both.values[e] - mean[e % 2]) / std::sqrt(23));
    const Mixture standardised = {Diag,
                                  2,
                                  2,
                                  {0.666719947, 0.333280053},
                                  {-0.572809352, 0.61699347, 1.14517785, -1.23351208},
                                  {0.232171064, 0.174463516, 0.193576725, 0.113759107}};
    EXPECT_TRUE(close_to(plan("prior=conjugate covariance=diag tol=1e-14").fit(both).mixture,
                         transformed(standardised, mean, deviation), 1e-5));
}

TEST_P(Prior, EveryAlgorithmClimbsToThePosteriorsMaximum) {
    for (const Covariance covariance : all_covariances) {
        const Problem problem = separated({covariance, 2, 2, 30});
        const Data data = rounded_to_float(with_weights(with_holes(problem.data, 0.1)));
        const auto posterior = [&](const Mixture &mixture) {
            return reference::loglik(data, mixture) + reference::log_prior(data, mixture);
        };
        const Mixture best = reference::maximise(posterior, problem.start);
        for (const char *options :
             {"algorithm=auto", "algorithm=em", "algorithm=sage", "precision=float32"}) {
            TRACE(name_of(covariance) << " " << options);
            const bool single = options[0] == 'p';
            Plan own = plan("prior=conjugate prior_shrinkage=2 prior_dof=5 prior_scale=3");
            const Fit fit = own.set(options).start(problem.start).trace(6).fit(data);
            EXPECT_TRUE(converged(fit));
            EXPECT_TRUE(close_to(fit.mixture, best, single ? 5e-3 : 3e-4));
            EXPECT_TRUE(self_consistent(fit, data, single ? 1e-5 : 1e-11));
            Outputs got = own.collect({"objective", "trace_objective"})[0];
            EXPECT_NEAR(got["objective"][0], posterior(best), single ? 3e-4 : 1e-6);
            const Numbers &trace = got["trace_objective"];
            for (int row = 1; row < std::min(6, fit.iterations) && !single; row++) {
                EXPECT_GE(trace[row], trace[row - 1] - 1e-10);
                EXPECT_NEAR(trace[row], posterior(fit.trace[row]), 1e-9);
                EXPECT_NEAR(fit.trace_loglik[row], reference::loglik(data, fit.trace[row]), 1e-9);
            }
        }
    }
}

TEST_P(Prior, UnitsChangeNothingElse) {
    for (const Covariance covariance : all_covariances) {
        const Data data = with_holes(separated({covariance, 2, 3, 20}).data, 0.1);
        const Numbers shift = {1e4, 0, -3e-7},
                      scale = covariance == Spherical ? Numbers(3, 1e3) : Numbers{2, 1e9, 1e-9};
        Plan own = plan("prior=conjugate algorithm=em tol=0 max_iter=5 restarts=1");
        own.shape(covariance, 2);
        EXPECT_TRUE(close_to(own.fit(transformed(data, shift, scale)).mixture,
                             transformed(own.fit(data).mixture, shift, scale), 1e-9));
    }
}

TEST_P(Prior, TinyAndTiedSamplesHaveAFit) {
    const std::vector<Data> samples = {{{1, 2}}, // fewer points than components
                                       {{1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 9}}, // ties, and an outlier
                                       {{1, 5, 2, 7, 3, 4, 0, 9}, 4}, // more features than points
                                       columns_of(both, {0, 1, 0}),   // dependent columns
                                       {{1, NAN, 2, 5, NAN, 6, 30, NAN}, 2}};
    for (const Data &data : samples) {
        for (const Covariance covariance : all_covariances) {
            for (const char *precision : {"precision=float64", "precision=float32"}) {
                TRACE(data.n() << " " << name_of(covariance) << " " << precision);
                const Fit fit = plan(precision)
                                    .set("prior=conjugate")
                                    .set("restarts", sized(8, 1))
                                    .shape(covariance, 3)
                                    .fit(data);
                EXPECT_TRUE(converged(fit));
                EXPECT_TRUE(self_consistent(fit, data, 1e-4));
            }
        }
    }
}

TEST_P(Prior, AConstantColumnNeedsAScale) {
    const Data data = {{1, 7, 2, 7, 4, 7, 9, 7}, 2};
    EXPECT_TRUE(
        ended(plan("prior=conjugate").fit(data), EMFIT_DEGENERATE, EMFIT_REASON_CONSTANT, 1));
    EXPECT_TRUE(converged(plan("prior=conjugate covariance=spherical").fit(data)));
    const Fit point = plan("prior=conjugate prior_scale=14 k=1").fit(Data{{5}});
    EXPECT_TRUE(converged(point));
    EXPECT_TRUE(close_to(point.mixture, {Full, 1, 1, {1}, {5}, {2}}, 1e-14));
    EXPECT_TRUE(converged(plan("prior=conjugate prior_scale=1").fit(data)));
}

TEST_P(Prior, TheScaleOfASlicedProblemIsItsCovariance) {
    const Data data = overlapping({Full, 2, 2, long_length()}).data;
    Mixture expected = fixed("em", 1).set("k=1").fit(data).mixture;
    const double n = data.n();
    for (double &element : expected.spread)
        element *= (n + n / (n - 1)) / (n + 8);
    EXPECT_TRUE(
        close_to(fixed("em", 1).set("k=1 prior=conjugate").fit(data).mixture, expected, 1e-10));
}

TEST_P(PriorOptions, MoreStartsNeverLowerTheObjectiveThoughLoglikMayFall) {
    Batch batch;
    for (int seed = 0; seed < 40; seed++)
        batch.push_back(overlapping({Full, 3, 2, 25}, seed).data);
    const auto fits = [&](int starts) {
        return plan("prior=conjugate k=3")
            .set("restarts", starts)
            .bind(batch)
            .collect({"objective", "loglik"});
    };
    std::vector<Outputs> one = fits(1), many = fits(8);
    int falls = 0;
    for (size_t p = 0; p < batch.size(); p++) {
        EXPECT_GE(many[p]["objective"][0], one[p]["objective"][0]);
        falls += many[p]["loglik"][0] < one[p]["loglik"][0] - 0.01 ? 1 : 0;
    }
    EXPECT_GT(falls, 0);
}

TEST_P(PriorOptions, WithoutOneTheObjectiveIsTheLoglik) {
    Outputs fit = plan().bind({both}).collect({"objective", "loglik"})[0];
    EXPECT_EQ(fit["objective"], fit["loglik"]);
}

TEST_P(PriorOptions, ContradictionsAreRefused) {
    EXPECT_TRUE(fit_refused(plan("prior_dof=4").bind({both}), "needs the prior conjugate"));
    EXPECT_TRUE(fit_refused(plan("prior=conjugate prior_shrinkage=0").bind({both}), "above 0"));
    EXPECT_TRUE(
        fit_refused(plan("weights=equal fix=weight_1").bind({both}), "the weights are equal"));
    EXPECT_TRUE(
        fit_refused(Plan("emission=poisson prior=conjugate", "hmm").bind({both}), "no use"));
    EXPECT_TRUE(fit_refused(Plan("weights=equal", "hmm").bind({both}), "no use"));
}

TEST_P(Prior, EqualWeightsOverruleAStartAndLeaveComponentsSorted) {
    auto [data, start] = separated({Diag, 3, 2, 45});
    const Fit fit = fixed("sage", 2).set("weights=equal").start(start).fit(data);
    start.weight = Numbers(3, 1.0 / 3);
    EXPECT_TRUE(fits_as(fit, data, reference::iterate("sage", 2, data, start, {{0, 1, 2}}), 1e-9));
    const Mixture sorted = plan("weights=equal restarts=2").shape(Diag, 3).fit(data).mixture;
    EXPECT_EQ(sorted.weight, start.weight);
    EXPECT_TRUE(sorted.mean[0] < sorted.mean[2] && sorted.mean[2] < sorted.mean[4]);
    Plan counts("weights=equal device=" + GetParam().name, "poisson");
    Outputs got = counts.bind({{{0, 1, 1, 2, 0, 30}}}).collect({"weight", "loglik", "bic"})[0];
    EXPECT_EQ(got["weight"], (Numbers{0.5, 0.5}));
    EXPECT_NEAR(got["bic"][0], 2 * std::log(6) - 2 * got["loglik"][0], 1e-12);
}

TEST_P(PriorOptions, AStudyOfEqualWeightsStillMatchesLabels) {
    Plan own = plan("weights=equal prior=conjugate replicates=20 samples=200");
    own.set("truth", "weight=.5,.5 mean=5,-5 variance=1,1");
    const Row row = study(own).front();
    EXPECT_LT(row["mean_1_rmse"], 0.2);
    EXPECT_EQ(row["weight_1_rmse"], 0);
}

// A chain that forgets its state is a mixture with held weights.
TEST_P(PriorInChains, EmissionsGetTheMixturesPrior) {
    const Fit mixture = plan("prior=conjugate weights=equal tol=1e-14").fit(both);
    Hmm start = {
        GaussianEmission, 2, {0.5, 0.5}, Numbers(4, 0.5), {Full, 2, 2, {}, {0, 0, 4, -20}}};
    const HmmFit chain =
        fit("prior=conjugate fix=initial,transition tol=1e-14", Sequences{both}, start);
    start.components = mixture.mixture;
    EXPECT_TRUE(close_to(chain.hmm, start, 1e-6));
    EXPECT_TRUE(self_consistent(chain, Sequences{both}));
}

TEST_P(PriorInChains, TiedValuesHaveAFit) {
    const Sequences rows = {{{1, 1, 1, 1, 4, 4, NAN, 4, 1, 1}}};
    for (const Hmm &shape : {Hmm{GaussianEmission, 2, {}, {}, {Full, 2, 1}},
                             Hmm{MixtureEmission, 2, {}, {}, {Full, 4, 1}}}) {
        EXPECT_EQ(fit("restarts=2", rows, shape).status, EMFIT_DEGENERATE);
        const HmmFit found = fit("restarts=2 prior=conjugate", rows, shape);
        EXPECT_TRUE(converged(found));
        EXPECT_TRUE(self_consistent(found, rows));
    }
    const HmmFit equal = fit("restarts=1 prior=conjugate weights=equal", rows,
                             {MixtureEmission, 2, {}, {}, {Full, 4, 1}});
    EXPECT_EQ(equal.hmm.components.weight, Numbers(4, 0.5));
    EXPECT_NEAR(equal.bic, 11 * std::log(9) - 2 * equal.loglik, 1e-12);
}

} // namespace
