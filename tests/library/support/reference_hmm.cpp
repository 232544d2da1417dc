#include "reference_hmm.h"

#include "gaussian.h"
#include "poisson_reference.h"
#include "reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

using Table = std::vector<Numbers>; // rows x states

double total(const Numbers &numbers) {
    return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

double log_add(double a, double b) {
    const double high = std::max(a, b);
    return high == -HUGE_VAL ? high : high + std::log1p(std::exp(std::min(a, b) - high));
}

Numbers part(const Numbers &all, int index, int parts) {
    const auto size = static_cast<int>(all.size()) / parts;
    return {all.begin() + index * size, all.begin() + (index + 1) * size};
}

void append(Numbers &all, const Numbers &more) {
    all.insert(all.end(), more.begin(), more.end());
}

Mixture mixture_of(const Hmm &hmm, int state) {
    const Mixture &all = hmm.components;
    return {all.covariance,
            hmm.group(),
            all.d,
            all.weight.empty() ? Numbers{1} : part(all.weight, state, hmm.states),
            part(all.mean, state, hmm.states),
            part(all.spread, state, hmm.states)};
}

Table log_densities(const Data &data, const Hmm &hmm) {
    const bool counts = hmm.emission == PoissonEmission;
    Table table(data.n(), Numbers(hmm.states, counts ? 0 : -HUGE_VAL));
    for (int j = 0; j < hmm.states; j++) {
        const Mixture own = mixture_of(hmm, j);
        for (int a = 0; counts && a < data.d; a++)
            for (int t = 0; t < data.n(); t++)
                table[t][j] += reference::log_poisson(data.at(t, a), own.mean[a]);
        for (int m = 0; !counts && m < own.k; m++) {
            Gaussian gaussian(own, m);
            for (int t = 0; t < data.n(); t++)
                table[t][j] =
                    log_add(table[t][j], std::log(own.weight[m]) +
                                             gaussian.log_density(&data.values[t * data.d]));
        }
    }
    return table;
}

bool begins(const Sequences &rows, int t) {
    return t == 0 || (!rows.labels.empty() && rows.labels[t] != rows.labels[t - 1]);
}

// Each row of `alpha` has its log-sum taken out into `scale`, so that long sums lose no digits.
struct Forward {
    Table density, alpha;
    Numbers scale;
};

Forward forward(const Sequences &rows, const Hmm &hmm) {
    const int n = rows.data.n(), k = hmm.states;
    Forward f = {log_densities(rows.data, hmm), Table(n, Numbers(k)), Numbers(n, -HUGE_VAL)};
    for (int t = 0; t < n; t++) {
        for (int j = 0; j < k; j++) {
            double prior = begins(rows, t) ? std::log(hmm.initial[j]) : -HUGE_VAL;
            for (int i = 0; i < k && !begins(rows, t); i++)
                prior = log_add(prior, f.alpha[t - 1][i] + std::log(hmm.transition[i * k + j]));
            f.alpha[t][j] = prior + f.density[t][j];
            f.scale[t] = log_add(f.scale[t], f.alpha[t][j]);
        }
        for (double &value : f.alpha[t])
            value -= f.scale[t];
    }
    return f;
}

struct Expected {
    Numbers firsts, moves;
    std::vector<Numbers> occupancy; // states x rows
};

Expected expect(const Sequences &rows, const Hmm &hmm) {
    const int n = rows.data.n(), k = hmm.states;
    const Forward f = forward(rows, hmm);
    Expected expected = {Numbers(k), Numbers(k * k), Table(k, Numbers(n))};
    Numbers beta(k);
    for (int t = n - 1; t >= 0; t--) {
        Numbers earlier(k, begins(rows, t) ? 0 : -HUGE_VAL);
        for (int j = 0; j < k; j++) {
            expected.occupancy[j][t] = std::exp(f.alpha[t][j] + beta[j]);
            expected.firsts[j] += begins(rows, t) ? expected.occupancy[j][t] : 0;
            for (int i = 0; i < k && !begins(rows, t); i++) {
                const double onward =
                    std::log(hmm.transition[i * k + j]) + f.density[t][j] + beta[j] - f.scale[t];
                earlier[i] = log_add(earlier[i], onward);
                expected.moves[i * k + j] += std::exp(f.alpha[t - 1][i] + onward);
            }
        }
        beta = earlier;
    }
    return expected;
}

// Each state keeps the best continuation from it, so the path is read off forwards.
Numbers best_path(const Sequences &rows, const Hmm &hmm) {
    const int n = rows.data.n(), k = hmm.states;
    Table onward = log_densities(rows.data, hmm);
    const auto scores_into = [&](int t, int from) {
        Numbers scores = onward[t];
        for (int j = 0; j < k; j++)
            scores[j] += std::log(begins(rows, t) ? hmm.initial[j] : hmm.transition[from * k + j]);
        return scores;
    };
    for (int t = n - 1; t > 0; t--) {
        for (int i = 0; i < k; i++) {
            const Numbers scores = scores_into(t, i);
            onward[t - 1][i] += *std::max_element(scores.begin(), scores.end());
        }
    }
    Numbers path;
    for (int t = 0; t < n; t++) {
        const Numbers scores = scores_into(t, t ? static_cast<int>(path.back()) : 0);
        path.push_back(
            static_cast<double>(std::max_element(scores.begin(), scores.end()) - scores.begin()));
    }
    return path;
}

// A row without counts stays as it is.
void share(Numbers &rows, int length, const Numbers &counts, const std::set<int> &held) {
    for (int first = 0; first < static_cast<int>(rows.size()); first += length) {
        double left = 1, count = 0;
        for (int e = first; e < first + length; e++) {
            left -= held.count(e) ? rows[e] : 0;
            count += held.count(e) ? 0 : counts[e];
        }
        for (int e = first; e < first + length && count > 0; e++)
            rows[e] = held.count(e) ? rows[e] : left * counts[e] / count;
    }
}

Numbers updated_rates(const Data &data, const Numbers &rates) {
    Numbers means(data.d);
    const double count = total(data.weights);
    for (int t = 0; t < data.n(); t++)
        for (int a = 0; a < data.d; a++)
            means[a] +=
                data.weight(t) * (std::isnan(data.at(t, a)) ? rates[a] : data.at(t, a)) / count;
    return means;
}

// Each state takes a mixture's EM step, on the rows weighted by its occupancy.
Mixture update_emissions(Data data, const Hmm &hmm, const Expected &expected, double regularize) {
    Mixture all = {hmm.components.covariance, hmm.components.k, data.d};
    Numbers pooled(all.spread_size());
    double emitted = 0;
    for (int j = 0; j < hmm.states; j++) {
        data.weights = expected.occupancy[j];
        for (int t = 0; t < data.n(); t++)
            data.weights[t] *= data.holes(t) < data.d ? 1 : 0;
        emitted += total(data.weights);
        if (hmm.emission == PoissonEmission) {
            append(all.mean, updated_rates(data, mixture_of(hmm, j).mean));
            continue;
        }
        const Mixture own = reference::em_step(data, mixture_of(hmm, j), {{}, {}, {}, regularize});
        append(all.weight, hmm.emission == MixtureEmission ? own.weight : Numbers());
        append(all.mean, own.mean);
        append(all.spread, own.spread);
        for (size_t e = 0; e < pooled.size(); e++)
            pooled[e] += own.spread[e] * total(data.weights);
    }
    for (size_t e = 0; all.covariance == Tied && e < all.spread.size(); e++)
        all.spread[e] = pooled[e % pooled.size()] / emitted;
    return all;
}

// The generators deal rows to the components in turn. This takes them a few at a time instead.
Data in_stretches(const Data &dealt, int components, Random &random) {
    Data data = {{}, dealt.d};
    std::vector<int> next(components);
    std::iota(next.begin(), next.end(), 0);
    while (data.n() < dealt.n()) {
        int &row = next[random.integer(0, components - 1)];
        for (int left = random.integer(1, 6); left > 0 && row < dealt.n(); left--) {
            append(data.values, part(dealt.values, row, dealt.n()));
            row += components;
        }
    }
    return data;
}

Numbers random_rows(int rows, int length, Random &random) {
    Numbers counts(rows * length), shares(counts.size());
    for (double &count : counts)
        count = random.uniform(0.3, 1);
    share(shares, length, counts, {});
    return shares;
}

} // namespace

HmmProblem hmm_problem(Emission emission, const Shape &shape, uint64_t seed,
                       Problem (*generate)(const Shape &, uint64_t)) {
    Random random(seed);
    const int k = shape.k, group = emission == MixtureEmission ? 2 : 1;
    auto [data, components] = generate({shape.covariance, k * group, shape.d, shape.n}, seed);
    components.weight = group > 1 ? random_rows(k, group, random) : Numbers();
    if (emission == PoissonEmission) {
        for (double &value : data.values)
            value = std::floor(std::abs(2 * value));
        for (double &rate : components.mean)
            rate = std::abs(2 * rate) + 0.5;
        components.spread = {};
    }
    return {{in_stretches(data, k * group, random)},
            {emission, k, random_rows(1, k, random), random_rows(k, k, random), components}};
}

Numbers labels_for(int rows, const std::vector<int> &lengths) {
    Numbers labels;
    for (size_t s = 0; static_cast<int>(labels.size()) < rows; s++)
        append(labels, Numbers(lengths[s % lengths.size()], s % 2 ? -2.5 : 7));
    labels.resize(rows);
    return labels;
}

double reference::loglik(const Sequences &rows, const Hmm &hmm) {
    return total(forward(rows, hmm).scale);
}

reference::Prediction reference::predict(const Sequences &rows, const Hmm &hmm) {
    Prediction prediction = {
        best_path(rows, hmm), {}, forward(rows, hmm).scale, Numbers(rows.data.values.size())};
    const Expected expected = expect(rows, hmm);
    for (int t = 0; t < rows.data.n(); t++)
        for (const Numbers &state : expected.occupancy)
            prediction.responsibility.push_back(state[t]);
    for (int j = 0; j < hmm.states; j++) {
        const Mixture own = mixture_of(hmm, j);
        const int d = own.d;
        const Data means = hmm.emission == PoissonEmission ? rows.data : imputed(rows.data, own);
        for (int e = 0; e < means.n() * d; e++)
            prediction.fitted[e] +=
                expected.occupancy[j][e / d] *
                (std::isnan(means.values[e]) ? own.mean[e % d] : means.values[e]);
    }
    return prediction;
}

Hmm reference::baum_welch(int updates, const Sequences &rows, Hmm hmm,
                          const HmmConstraints &constraints) {
    for (int update = 0; update < updates; update++) {
        const Expected expected = expect(rows, hmm);
        if (!constraints.holds_emissions)
            hmm.components = update_emissions(rows.data, hmm, expected, constraints.regularize);
        if (!constraints.holds_initial)
            share(hmm.initial, hmm.states, expected.firsts, {});
        share(hmm.transition, hmm.states, expected.moves, constraints.held_transitions);
    }
    return hmm;
}
