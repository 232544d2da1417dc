#include "hmm.h"

#include <cmath>
#include <numeric>
#include <stdexcept>

using testing::AssertionFailure;
using testing::AssertionSuccess;

namespace {

// The model's blocks, by the library's names.
std::map<std::string, Numbers *> blocks_of(Hmm &hmm) {
    Mixture &components = hmm.components;
    std::map<std::string, Numbers *> blocks = {{"initial", &hmm.initial},
                                               {"transition", &hmm.transition}};
    blocks[hmm.emission == PoissonEmission ? "rate" : "mean"] = &components.mean;
    if (hmm.emission != PoissonEmission)
        blocks[is_matrix(components.covariance) ? "covariance" : "variance"] = &components.spread;
    if (hmm.emission == MixtureEmission)
        blocks["weight"] = &components.weight;
    return blocks;
}

Numbers parameters_of(Hmm hmm) {
    Numbers all;
    for (const auto &[name, block] : blocks_of(hmm))
        all.insert(all.end(), block->begin(), block->end());
    return all;
}

void set_shape(Plan &plan, const Hmm &hmm) {
    plan.set("emission", std::array{"gaussian", "poisson", "gmm"}[hmm.emission]);
    plan.set("k", hmm.states);
    if (hmm.emission != PoissonEmission)
        plan.set("covariance", name_of(hmm.components.covariance));
    if (hmm.emission == MixtureEmission)
        plan.set("mixtures", hmm.group());
}

// Each output with a row for each problem.
std::map<std::string, Numbers> run(Plan &plan, const std::vector<std::string> &names,
                                   int trace_rows) {
    std::map<std::string, Numbers> outputs;
    for (const std::string &name : names) {
        emfit_array array = plan.describe(name);
        if (name == "trace_loglik")
            array.shape[1] = trace_rows;
        const Numbers &kept = outputs[name] = Numbers(elements_of(array), Plan::unwritten);
        plan.output(name, emfit_dense(kept.data(), EMFIT_FLOAT64, array.rank, array.shape));
    }
    if (emfit_fit(plan.get(), 0) != EMFIT_OK)
        throw std::runtime_error(plan.message());
    return outputs;
}

} // namespace

std::vector<HmmFit> fit_hmms(const std::string &options, const std::vector<Sequences> &batch,
                             const Hmm &start, int trace_rows) {
    Plan plan(options, "hmm");
    set_shape(plan, start);
    Batch data;
    Numbers labels;
    for (const Sequences &rows : batch) {
        data.push_back(rows.data);
        labels.insert(labels.end(), rows.labels.begin(), rows.labels.end());
    }
    plan.bind(data);
    const emfit_array &values = plan.inputs.at("values");
    if (!labels.empty())
        plan.input("sequence",
                   emfit_dense(labels.data(), EMFIT_FLOAT64, values.rank - 1, values.shape));
    std::vector<std::string> names = {"status", "reason", "reason_feature", "iterations",
                                      "passes", "n",      "loglik",         "bic"};
    if (trace_rows > 0)
        names.emplace_back("trace_loglik");
    Hmm given = start;
    for (const auto &[name, block] : blocks_of(given)) {
        names.push_back(name);
        const emfit_array all = plan.describe(name);
        if (!block->empty())
            plan.input("start_" + name,
                       emfit_dense(block->data(), EMFIT_FLOAT64, all.rank - 1, all.shape + 1));
    }

    std::map<std::string, Numbers> outputs = run(plan, names, trace_rows);
    std::vector<HmmFit> fits;
    for (size_t p = 0; p < batch.size(); p++) {
        const auto row = [&](const std::string &name) {
            const double *all = outputs[name].data();
            const size_t size = outputs[name].size() / batch.size();
            return Numbers(all + p * size, all + (p + 1) * size);
        };
        const auto integer = [&](const char *name) { return static_cast<int>(row(name)[0]); };
        HmmFit fit = {{integer("status"), integer("reason"), integer("reason_feature"),
                       integer("iterations"), integer("passes"), row("n")[0], row("loglik")[0],
                       row("bic")[0], Mixture(), row("trace_loglik"), std::vector<Mixture>()},
                      start};
        for (const auto &[name, block] : blocks_of(fit.hmm))
            *block = row(name);
        fits.push_back(fit);
    }
    return fits;
}

Hmm shape_of(const Hmm &hmm) {
    const Mixture &components = hmm.components;
    return {hmm.emission, hmm.states, {}, {}, {components.covariance, components.k, components.d}};
}

Verdict close_to(const Hmm &actual, const Hmm &expected, double tolerance) {
    const Numbers found = parameters_of(actual), wanted = parameters_of(expected);
    for (size_t e = 0; e < wanted.size(); e++)
        if (!(std::abs(found.at(e) - wanted[e]) <= tolerance * (1 + std::abs(wanted[e]))))
            return AssertionFailure()
                   << "parameter " << e << " is " << found[e] << ", not " << wanted[e];
    return AssertionSuccess();
}

Verdict same_bits(const HmmFit &actual, const HmmFit &expected) {
    const Verdict verdict = same_bits(static_cast<const Fit &>(actual), expected);
    return verdict ? same_bits(parameters_of(actual.hmm), parameters_of(expected.hmm)) : verdict;
}

Verdict self_consistent(const HmmFit &fit, const Sequences &rows) {
    Numbers chain = fit.hmm.transition;
    chain.insert(chain.end(), fit.hmm.initial.begin(), fit.hmm.initial.end());
    for (auto row = chain.begin(); row != chain.end(); row += fit.hmm.states) {
        const double sum = std::accumulate(row, row + fit.hmm.states, 0.0);
        if (!(std::abs(sum - 1) < 1e-13))
            return AssertionFailure() << "a row sums to " << sum;
    }
    const double loglik = reference::loglik(rows, fit.hmm);
    if (!(std::abs(fit.loglik - loglik) <= 1e-11 * (fit.n + std::abs(loglik))))
        return AssertionFailure() << "loglik is " << fit.loglik << ", not " << loglik;
    return AssertionSuccess();
}

std::string HmmTest::on_device(const std::string &options) {
    return "device=" + GetParam().name + " " + options;
}

HmmFit HmmTest::fit(const std::string &options, const Sequences &rows, const Hmm &start,
                    int trace_rows) {
    return fit_hmms(on_device(options), {rows}, start, trace_rows).front();
}

Verdict HmmTest::follows_baum_welch(const HmmProblem &problem, int updates,
                                    const std::string &options,
                                    const reference::HmmConstraints &constraints) {
    const auto &[rows, start] = problem;
    const HmmFit found =
        fit("algorithm=em tol=0 max_iter=" + std::to_string(updates) + " " + options, rows, start);
    if (found.iterations != updates)
        return AssertionFailure() << "it ended after " << found.iterations
                                  << " updates, for reason " << found.reason;
    const Verdict verdict =
        close_to(found.hmm, reference::baum_welch(updates, rows, start, constraints), 1e-9);
    return verdict ? self_consistent(found, rows) : verdict;
}
