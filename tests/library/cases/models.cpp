// The table of cases, and those that have no components.
#include "models.h"

#include "../support/gamma_reference.h"
#include "../support/linear_reference.h"
#include "../support/signals_reference.h"
#include "../support/tomography_reference.h"

#include <algorithm>

namespace cases {
namespace {

Sample draw_lifetimes(Random &random, int rows) {
    const gamma_reference::Law law = {std::exp(random.uniform(-1.5, 4)), random.uniform(0.5, 3)};
    const double censored = random.uniform(-0.2, 0.9);
    Sample sample = {{}, {{"shape", {law.shape * random.uniform(0.5, 2)}}, {"scale", {law.scale}}}};
    Numbers &uppers = sample.columns["upper"].values;
    for (int row = 0; row < rows; row++) {
        const double y = draw(law, random), seen = draw(law, random);
        double lower = y, upper = y;
        if (random.uniform() < censored) {
            lower = y > seen ? seen : 0;
            upper = y <= seen ? seen : y < 1.5 * seen ? 1.5 * seen : HUGE_VAL;
        }
        sample.data.values.push_back(lower);
        uppers.push_back(upper);
    }
    return sample;
}

Case lifetimes(Random &, Size size) {
    Case made = {"gamma",
                 "",
                 {1, 1, size.rows},
                 Weighted | Exchangeable | Ragged | Scales | StartFollowsUnits | HasErrors,
                 {{"shape", Positive}, {"scale", Positive, 1}},
                 {"", "algorithm=em"},
                 {""},
                 {"", "algorithm=nem"}};
    made.draw = draw_lifetimes;
    made.loglik = [](const Case &, const Sample &sample, const Outputs &blocks) {
        gamma_reference::Rows rows;
        for (int i = 0; i < sample.data.n(); i++)
            if (sample.data.weight(i) > 0)
                rows.push_back({sample.data.values[i], sample.columns.at("upper").values[i],
                                sample.data.weight(i)});
        return gamma_reference::loglik({blocks.at("shape")[0], blocks.at("scale")[0]}, rows);
    };
    return made;
}

// The first column is constant, so a shift of the data goes to the first parameter.
Data draw_design(Random &random, int rows, int columns) {
    Data design = {{}, columns};
    for (int e = 0; e < rows * columns; e++)
        design.values.push_back(e % columns ? 0.5 + random.normal() : 1);
    return design;
}

double loglik_of_residuals(const Case &of, const Sample &sample, const Outputs &blocks) {
    const int rows = sample.data.n();
    const Data &design = (of.shared.count("design") ? of.shared : sample.columns).at("design");
    const Data &noise = of.shared.at("noise_covariance");
    const Matrix y = column_of(sample.data.values), theta = column_of(blocks.at("theta"));
    const Matrix matrix = matrix_of(rows, design.values);
    if (noise.d > 1)
        return LinearSystem{matrix, matrix_of(rows, noise.values), {}}.loglik(y, theta);
    const Numbers residuals = (y - matrix * theta).numbers();
    double sum = 0;
    for (int i = 0; i < rows; i++) {
        const double variance = noise.values[i % noise.n()];
        sum -= (std::log(2 * M_PI * variance) + residuals[i] * residuals[i] / variance) / 2;
    }
    return sum;
}

Case regression(Random &random, Size size, bool shares_design) {
    const int columns = size.k + size.d - 1;
    const int noise_form = random.integer(0, size.rows <= 40 ? 2 : 1);
    Case made = {"linear",
                 "",
                 {1, 1, std::max(size.rows, columns)},
                 Scales | Shifts | HasErrors | (noise_form < 2 ? Exchangeable : 0) |
                     (noise_form == 0 && !shares_design ? Ragged : 0),
                 {{"theta", Anywhere, 1}},
                 {"", "algorithm=em", "algorithm=sage", "algorithm=sage order=shuffled",
                  "algorithm=em accelerate=squarem"}};
    const int rows = made.size.rows;
    Data &noise = made.shared["noise_covariance"];
    for (int i = 0; i < (noise_form == 0 ? 1 : rows); i++)
        noise.values.push_back(random.uniform(0.5, 2));
    if (noise_form == 2)
        noise = {random_covariance(random, rows).numbers(), rows};
    const Data shared = draw_design(random, shares_design ? rows : 0, columns);
    if (shares_design)
        made.shared["design"] = shared;
    made.draw = [=](Random &own, int length) {
        const Data design = shares_design ? shared : draw_design(own, length, columns);
        Sample sample;
        Numbers &theta = sample.start["theta"];
        for (int j = 0; j < columns; j++)
            theta.push_back(2 * own.normal());
        for (int i = 0; i < design.n(); i++) {
            sample.data.values.push_back(own.normal());
            for (int j = 0; j < columns; j++)
                sample.data.values.back() += design.at(i, j) * (theta[j] + 0.5);
        }
        if (!shares_design)
            sample.columns["design"] = design;
        return sample;
    };
    made.loglik = loglik_of_residuals;
    return made;
}

using signals_reference::Record;
using signals_reference::Scene;

Data data_of(const Record &record, int columns, bool is_real) {
    Data data = {{}, is_real ? columns : 2 * columns};
    for (const auto value : record) {
        data.values.push_back(value.real());
        if (!is_real)
            data.values.push_back(value.imag());
    }
    return data;
}

Record record_of(const Data &data, bool is_real) {
    Record record;
    for (size_t e = 0; e < data.values.size(); e += is_real ? 1 : 2)
        record.emplace_back(data.values[e], is_real ? 0 : data.values[e + 1]);
    return record;
}

// Each source lies somewhere in its own stretch of the range.
Sample draw_record(Scene scene, const std::vector<Block> &blocks, Random &random, int rows) {
    const double low = scene.kind == "directions" ? -60 : 0.03;
    const double high = scene.kind == "tones" ? 0.47 : scene.kind == "delays" ? rows - 1 : 60;
    scene.rows = rows;
    for (int k = 0; k < scene.sources; k++)
        scene.truth[k] = low + (high - low) * (k + random.uniform(0.2, 0.8)) / scene.sources;
    Sample sample = {data_of(draw(scene, random), scene.columns, scene.is_real)};
    auto next = scene.truth.begin();
    for (const Block &block : blocks) {
        const int count = block.power == 2 ? 1 : scene.sources * (block.power ? scene.columns : 1);
        sample.start[block.name].assign(next, next + count);
        next += count;
    }
    return sample;
}

Case sources(const std::string &kind, const char *location, Random &random, Size size) {
    const bool is_real = kind != "directions" && random.uniform() < 0.5;
    size.rows = std::max(size.rows, kind == "delays" ? 9 : 3);
    Scene scene = signals_reference::make_scene(kind, size.rows, size.d, is_real, Numbers(size.k),
                                                std::exp(random.uniform(-5, 0)));
    Case made = {"signals",
                 "kind=" + kind + " k=" + std::to_string(size.k),
                 size,
                 Scales | StartFollowsUnits | Chooses | HasErrors | (is_real ? 0 : OfComplex),
                 {{location, Anywhere}, {"amplitude_re", Anywhere, 1}},
                 {"", "algorithm=em", "algorithm=sage", "algorithm=sage order=shuffled"}};
    if (scene.parts() == 2)
        made.blocks.push_back({"amplitude_im", Anywhere, 1});
    made.blocks.push_back({"noise_variance", Positive, 2});
    if (kind == "delays")
        made.shared["pulse"] = data_of(scene.pulse, 1, is_real);
    if (kind == "directions" && random.uniform() < 0.5) {
        for (int row = 0; row < size.rows; row++)
            scene.positions.push_back(0.5 * row + random.uniform(-0.15, 0.15));
        made.shared["positions"] = {scene.positions};
    }
    made.traits |= scene.positions.empty() ? Ragged : Exchangeable;
    made.draw = [scene, blocks = made.blocks](Random &own, int rows) {
        return draw_record(scene, blocks, own, rows);
    };
    made.loglik = [scene](const Case &of, const Sample &sample, const Outputs &blocks) {
        Scene seen = scene;
        seen.rows = sample.data.n();
        seen.positions =
            of.shared.count("positions") ? of.shared.at("positions").values : Numbers();
        Numbers parameters;
        for (const Block &block : of.blocks)
            parameters.insert(parameters.end(), blocks.at(block.name).begin(),
                              blocks.at(block.name).end());
        return loglik(seen, record_of(sample.data, seen.is_real), parameters);
    };
    return made;
}

Case::Evaluation on_scanner(double (*evaluate)(const Scanner &, const Data &, const Image &)) {
    return [evaluate](const Case &of, const Sample &sample, const Outputs &blocks) {
        const auto part = [&](const char *name) {
            return of.shared.count(name) ? of.shared.at(name).values : Numbers();
        };
        return evaluate(
            {sample.data.n(), of.size.k, of.size.d, part("system"), part("background"), of.penalty,
             part("blank"), part("transmission_background")},
            sample.data,
            {blocks.at("intensity"), blocks.count("survival") ? blocks.at("survival") : Numbers()});
    };
}

Case scan(Random &random, Size size, bool is_joint) {
    const double density = random.uniform(0.2, 1), background = random.integer(0, 2);
    const Scanner scanner = random_scanner(random, size.rows, size.k, size.d, density, background,
                                           0.1 * random.integer(0, 2), is_joint);
    Case made = {"tomography",
                 "shape=" + std::to_string(size.k) + "x" + std::to_string(size.d),
                 size,
                 Exchangeable | OfCounts | Scales | (is_joint ? 0 : StartFollowsUnits),
                 {{"intensity", NotNegative, 1}},
                 {"", "algorithm=em", "algorithm=sage", "algorithm=sage hidden=all order=shuffled",
                  "algorithm=em accelerate=squarem"}};
    made.shared = {{"system", {scanner.system, scanner.pixels()}},
                   {"background", {scanner.background}}};
    made.penalty = scanner.penalty;
    if (is_joint) {
        made.blocks.push_back({"survival", Fractions});
        made.shared["blank"] = {scanner.blank};
        made.shared["transmission_background"] = {scanner.transmission_background};
    }
    made.draw = [scanner](Random &own, int) {
        Sample sample = {random_frame(own, scanner), {{"intensity", Numbers(scanner.pixels(), 2)}}};
        if (!scanner.blank.empty())
            sample.start["survival"].assign(scanner.bins, 0.6);
        return sample;
    };
    made.loglik = on_scanner(reference::loglik);
    made.penalised = on_scanner(reference::objective);
    return made;
}

Covariance any_covariance(Random &random) {
    return all_covariances[random.integer(0, 3)];
}

} // namespace

const std::vector<Kind> &all_kinds() {
    static const std::vector<Kind> kinds = {
        {"gmm full", [](Random &, Size s) { return gaussian_mixture(Full, s); }},
        {"gmm diag", [](Random &, Size s) { return gaussian_mixture(Diag, s); }},
        {"gmm tied", [](Random &, Size s) { return gaussian_mixture(Tied, s); }},
        {"gmm spherical", [](Random &, Size s) { return gaussian_mixture(Spherical, s); }},
        {"poisson", poisson_mixture},
        {"kmeans", kmeans},
        {"gamma", lifetimes},
        {"hmm gaussian",
         [](Random &r, Size s) { return gaussian_chain(any_covariance(r), false, s); }},
        {"hmm gmm", [](Random &r, Size s) { return gaussian_chain(any_covariance(r), true, s); }},
        {"hmm poisson", poisson_chain},
        {"linear shared", [](Random &r, Size s) { return regression(r, s, true); }},
        {"linear own", [](Random &r, Size s) { return regression(r, s, false); }},
        {"signals tones", [](Random &r, Size s) { return sources("tones", "frequency", r, s); }},
        {"signals delays", [](Random &r, Size s) { return sources("delays", "delay", r, s); }},
        {"signals directions",
         [](Random &r, Size s) { return sources("directions", "angle", r, s); }},
        {"tomography", [](Random &r, Size s) { return scan(r, s, false); }},
        {"tomography joint", [](Random &r, Size s) { return scan(r, s, true); }}};
    return kinds;
}

} // namespace cases
