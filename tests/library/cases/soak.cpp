#include "soak.h"

#include "changes.h"
#include "judge.h"

#include <algorithm>
#include <stdexcept>

namespace cases {
namespace {

constexpr double all_decades = 320;

struct Round {
    Random random;
    Case of;
    Samples samples = {};
    std::string options = {};
    bool from_start = false;

    bool chance(double probability) {
        return random.uniform() < probability;
    }
    void add_one_of(const Texts &more) {
        options += " " + one_of(more, random);
    }
};

// The statuses of an analysis's problems. It throws at what it finds wrong.
using Statuses = Numbers;

struct Finding : std::logic_error {
    using logic_error::logic_error;
};

void expect(bool holds, const std::string &fault, const Round &round, size_t p,
            const Outputs &fit) {
    if (!holds)
        throw Finding(fault + " in problem " + std::to_string(p) + describe(fit) + "\nof" +
                      describe(round.samples[p]));
}

bool has_nan(const Numbers &numbers) {
    return std::any_of(numbers.begin(), numbers.end(), [](double x) { return std::isnan(x); });
}

std::vector<Outputs> fit_all(const Round &round, const Texts &more) {
    return Fitter(round.of, round.options).load(round.samples, round.from_start).solve(more);
}

// `more` are further outputs, which `look` may judge in a sound fit.
Statuses fit_and_judge(const Round &round, const Texts &more = {},
                       const std::function<bool(const Outputs &)> &look = nullptr) {
    const std::vector<Outputs> fits = fit_all(round, more);
    Statuses statuses;
    for (const Outputs &fit : fits) {
        const std::string fault = malformation(round.of, fit);
        expect(fault.empty(), fault, round, statuses.size(), fit);
        if (look && is_sound(fit))
            expect(look(fit), "an unflagged NaN", round, statuses.size(), fit);
        statuses.push_back(fit.at("status")[0]);
    }
    return statuses;
}

Statuses plain_fits(Round &round) {
    return fit_and_judge(round);
}

Statuses traces(Round &round) {
    return fit_and_judge(round, {"trace_objective", "convergence_rate"}, [](const Outputs &fit) {
        const auto first = fit.at("trace_objective").begin();
        return !has_nan({first, first + static_cast<int>(fit.at("iterations")[0]) + 1});
    });
}

Statuses standard_errors(Round &round) {
    const std::string block = one_of(round.of.blocks, round.random).name;
    round.options += " intervals=wald";
    return fit_and_judge(
        round, {"se_status", "se_" + block, "lo_" + block, "hi_" + block}, [&](const Outputs &fit) {
            return static_cast<int>(fit.at("se_status")[0]) != EMFIT_SE_OK ||
                   !(has_nan(fit.at("se_" + block)) || has_nan(fit.at("lo_" + block)) ||
                     has_nan(fit.at("hi_" + block)));
        });
}

// A replicate costs as much as its weights spelt out, up to a limit beyond which there is none.
void keep_replicates_small(Round &round) {
    for (Sample &sample : round.samples)
        for (double &weight : sample.data.weights)
            weight = weight > 20 && weight < 1e13 ? 20 : weight;
}

Statuses bootstrap_intervals(Round &round) {
    keep_replicates_small(round);
    const std::string block = round.of.blocks[0].name;
    const bool draws = round.of.model != "kmeans" && round.of.model != "gamma";
    const bool resamples = !draws || (round.of.has(Weighted) && round.chance(0.5));
    round.options += std::string(" level=0.5 bootstrap=4 intervals=") +
                     (resamples ? "nonparametric" : "parametric");
    return fit_and_judge(
        round, {"valid_replicates", "lo_" + block, "hi_" + block}, [&](const Outputs &fit) {
            return fit.at("valid_replicates")[0] < 4 ||
                   !(has_nan(fit.at("lo_" + block)) || has_nan(fit.at("hi_" + block)));
        });
}

Statuses bootstrap_tests(Round &round) {
    keep_replicates_small(round);
    round.options += " test=bootstrap bootstrap=3";
    return fit_and_judge(round, {"p_value", "test_replicates"}, [](const Outputs &fit) {
        return fit.at("test_replicates")[0] == 0 || !has_nan(fit.at("p_value"));
    });
}

// The winner's blocks are padded with NaN.
Statuses choices(Round &round) {
    round.options += " k=1..3";
    round.add_one_of({"", "search=quick", "criterion=aic"});
    Statuses statuses;
    for (const Outputs &fit : fit_all(round, {"k", "criterion"})) {
        bool is_finite = fit.at("k")[0] > 0 && std::isfinite(fit.at("criterion")[0]);
        for (const Block &block : round.of.blocks)
            is_finite = is_finite && std::isfinite(fit.at(block.name)[0]);
        expect(is_finite || !is_sound(fit), "an unflagged NaN", round, statuses.size(), fit);
        statuses.push_back(fit.at("status")[0]);
    }
    return statuses;
}

Statuses predictions(Round &round) {
    Texts names = {"status", "loglik"};
    while (const char *name =
               emfit_prediction_at(round.of.model.c_str(), static_cast<int>(names.size()) - 2))
        names.emplace_back(name);
    names.erase(std::remove(names.begin(), names.end(), round.of.has(OfComplex) ? "fitted" : ""),
                names.end());
    Outputs all = Fitter(round.of, round.options).load(round.samples, true).predict(names);
    size_t rows = 0, first = 0;
    for (const Sample &sample : round.samples)
        rows += sample.data.n();
    for (size_t p = 0; p < round.samples.size(); first += round.samples[p++].data.n()) {
        for (size_t i = 1;
             i < names.size() && static_cast<int>(all["status"][p]) == EMFIT_CONVERGED; i++) {
            const double *numbers = all[names[i]].data();
            const size_t width = all[names[i]].size() / rows, count = round.samples[p].data.n();
            const Numbers own =
                i == 1 ? Numbers{numbers[p]}
                       : Numbers(numbers + first * width, numbers + (first + count) * width);
            if (has_nan(own))
                expect(false, "an unflagged NaN", round, p, {{names[i], own}});
        }
    }
    return all["status"];
}

int note_statuses(void *user, const emfit_table *rows) {
    for (int64_t text = 0; text < rows->rows * rows->text_columns; text++)
        for (int status = 0; status < EMFIT_CANCELLED; status++)
            if (std::string(rows->texts[text]) == emfit_status_name(status))
                static_cast<Statuses *>(user)->push_back(status);
    return 0;
}

// The first sample's start is the truth.
Statuses studies(Round &round) {
    const Sample &sample = round.samples[0];
    Fitter described(round.of, ""), plan(round.of, round.options);
    described.load({round.of.draw(round.random, round.of.size.rows)}, false);
    std::string truth, block;
    emfit_column column;
    for (int i = 0; emfit_plan_column(described.get(), i, &column) == EMFIT_OK; i++) {
        if (column.derived)
            continue;
        truth += block == column.block ? "," : " " + std::string(column.block) + "=";
        block = column.block;
        // With one feature, a covariance is called a variance.
        truth += text_of(
            sample.start.at(sample.start.count(block) ? block : "covariance")[column.offset]);
    }
    round.options += " truth='" + truth + "'";
    plan.set("truth", truth).set("replicates", static_cast<double>(round.samples.size()));
    plan.set(round.chance(0.5) ? "reach=none" : "");
    if (round.of.model != "linear" && round.of.model != "tomography")
        plan.set("samples", round.of.size.rows).set("features", round.of.size.d);
    if (round.of.model == "signals" && !round.of.has(OfComplex))
        plan.set("sampling=real");
    Statuses statuses;
    const emfit_table *table = nullptr;
    if (round.of.shared.count("design"))
        plan.require(emfit_rate(plan.get(), &table));
    plan.require(emfit_study(plan.get(), note_statuses, &statuses, &table));
    return statuses;
}

struct Analysis {
    const char *name;
    Statuses (*run)(Round &);
    double share;
    int traits;
};

// The last takes the rounds that no other does.
const std::array<Analysis, 8> analyses = {{{"bootstrap test", bootstrap_tests, 0.01, Chooses},
                                           {"bootstrap intervals", bootstrap_intervals, 0.02, 0},
                                           {"choice of k", choices, 0.04, Chooses},
                                           {"study", studies, 0.03, 0},
                                           {"standard errors", standard_errors, 0.1, HasErrors},
                                           {"trace and rate", traces, 0.05, 0},
                                           {"prediction", predictions, 0.15, 0},
                                           {"fit", plain_fits, 1, 0}}};

void draw_options(Round &round, bool may_start) {
    const Case &of = round.of;
    round.add_one_of(round.chance(0.8) ? of.algorithms : of.disturbances);
    round.add_one_of(of.constraints);
    round.add_one_of({"", "precision=float32"});
    round.add_one_of({"", "", "", "tol=0", "tol=1e-3", "stop=step tol=1e-2"});
    round.add_one_of({"max_iter=0", "max_iter=1", "max_iter=4", "max_iter=12", "max_iter=40"});
    round.add_one_of({"restarts=1", "restarts=1", "restarts=1", "restarts=1", "restarts=2", ""});
    if (round.chance(0.005))
        round.options += " max_iter=1000 tol=1e-9";
    round.from_start = may_start && round.chance(0.5);
    const Block &block = one_of(of.blocks, round.random);
    const bool is_set = block.name == "weight" && round.options.find("equal") != std::string::npos;
    if (round.from_start && block.range != Derived && !is_set && round.chance(0.3))
        round.options += " fix=" + block.name;
}

// Drawing costs as much as fitting, so a few samples serve many times, each with its own accidents.
void draw_samples(Round &round, int count) {
    const Case &of = round.of;
    const bool is_ragged = round.chance(0.7);
    for (int p = 0; p < count; p++) {
        const int rows =
            is_ragged && of.has(Ragged) ? round.random.integer(1, 2 * of.size.rows) : of.size.rows;
        round.samples.push_back(p < 16 ? of.draw(round.random, rows) : round.samples[p % 16]);
    }
    const bool is_weighted = round.chance(0.5);
    for (int p = 0; p < count; p++) {
        Sample &sample = round.samples[p];
        for (int left = round.random.integer(p < 16 ? 0 : 1, 2); left > 0; left--) {
            Sample spoiled = sample;
            spoil(of, spoiled, round.chance(0.5) ? 20 : all_decades, round.random);
            if (is_ragged || spoiled.data.n() == sample.data.n())
                sample = std::move(spoiled);
        }
        if (!is_weighted)
            sample.data.weights.clear();
    }
}

} // namespace

std::string soak_round(uint64_t seed, const std::string &device, int most_problems, Tally &tally) {
    Random random(seed * 0x2545f4914f6cdd1d);
    const Kind &kind = one_of(all_kinds(), random);
    const Size size = {random.integer(1, 3), random.integer(1, 3), random.integer(4, 16)};
    const Case made = kind.make(random, size);
    Round round = {random, made};
    const Analysis &analysis =
        *std::find_if(analyses.begin(), analyses.end(), [&](const Analysis &candidate) {
            return made.has(candidate.traits) && round.chance(candidate.share);
        });
    round.options = "threads=1 device=" + device + " seed=" + std::to_string(seed % 1000);
    draw_options(round, analysis.traits != Chooses && analysis.run != studies);
    draw_samples(round, round.random.integer(1, most_problems));
    bool may_refuse = analysis.run == studies;
    for (auto &[name, array] : round.of.shared) {
        if (round.chance(0.15)) {
            spoil(array.values, all_decades, round.random);
            may_refuse = true;
        }
    }

    std::string fault;
    try {
        for (const double status : analysis.run(round)) {
            tally.statuses[kind.name][static_cast<int>(status)]++;
            tally.analyses[analysis.name]++;
            tally.problems++;
        }
    } catch (const Finding &finding) {
        fault = finding.what();
    } catch (const std::runtime_error &refusal) {
        const bool is_of_arguments = std::string(refusal.what()).rfind("emfit error 1:", 0) == 0;
        tally.refused_calls++;
        fault = is_of_arguments && (may_refuse || round.samples.size() < 4) ? "" : refusal.what();
    }
    if (fault.empty())
        return "";
    for (const auto &[name, array] : round.of.shared)
        fault += describe({{name, array.values}});
    return std::string(kind.name) + ", " + analysis.name + ": " + made.options + " " +
           round.options + (round.from_start ? ", from the start\n" : "\n") + fault;
}

} // namespace cases
