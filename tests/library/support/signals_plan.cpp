#include "signals_plan.h"

#include <algorithm>

using signals_reference::make_scene;

static std::vector<std::string> blocks_of(const signals_reference::Scene &scene) {
    const char *location = scene.kind == "tones"    ? "frequency"
                           : scene.kind == "delays" ? "delay"
                                                    : "angle";
    if (scene.parts() == 1)
        return {location, "amplitude_re", "noise_variance"};
    return {location, "amplitude_re", "amplitude_im", "noise_variance"};
}

std::string text_of(const signals_reference::Scene &scene, const Numbers &parameters) {
    std::string text;
    auto next = parameters.begin();
    for (const std::string &block : blocks_of(scene)) {
        if (next == parameters.end())
            break;
        const int count =
            block == "noise_variance" ? 1 : scene.sources * (text.empty() ? 1 : scene.columns);
        text += block + "=" + text_of(Numbers(next, next + count)) + " ";
        next += count;
    }
    return text;
}

std::string name_of(const signals_reference::Scene &scene) {
    return (scene.is_real             ? "real "
            : scene.positions.empty() ? ""
                                      : "uneven ") +
           scene.kind + ", " + std::to_string(scene.rows) + " x " + std::to_string(scene.columns);
}

Plan SignalsTest::plan_for(const Scene &scene, const std::string &options) {
    Plan plan("device=" + GetParam().name + " kind=" + scene.kind, "signals");
    plan.set("k", scene.sources).set(options);
    if (!scene.pulse.empty()) {
        emfit_array pulse =
            emfit_dense_1d(scene.pulse.data(), scene.is_real ? EMFIT_FLOAT64 : EMFIT_COMPLEX128,
                           static_cast<int64_t>(scene.pulse.size()));
        pulse.strides[0] = scene.is_real ? 2 : 1;
        plan.input("pulse", pulse);
    }
    if (!scene.positions.empty())
        plan.input("positions", emfit_dense_1d(scene.positions.data(), EMFIT_FLOAT64,
                                               static_cast<int64_t>(scene.positions.size())));
    return plan;
}

Plan SignalsTest::drawing(const Scene &scene, const std::string &options) {
    Plan plan = plan_for(scene, scene.is_real ? "sampling=real" : "");
    plan.set("truth", text_of(scene, scene.truth)).set("samples", scene.rows);
    plan.set("features", scene.columns).set("reach=none threads=1 " + options);
    return plan;
}

void SignalsTest::bind(Plan &plan, const Scene &scene, const std::vector<Record> &records) {
    bound_values.clear();
    bound_offsets = {0};
    for (const Record &record : records) {
        for (const signals_reference::Complex value : record) {
            bound_values.push_back(value.real());
            if (!scene.is_real)
                bound_values.push_back(value.imag());
        }
        bound_offsets.push_back(bound_offsets.back() +
                                static_cast<int64_t>(record.size()) / scene.columns);
    }
    const emfit_type type = scene.is_real ? EMFIT_FLOAT64 : EMFIT_COMPLEX128;
    plan.input("values",
               emfit_dense_2d(bound_values.data(), type, bound_offsets.back(), scene.columns));
    const emfit_array offsets = emfit_dense_1d(bound_offsets.data(), EMFIT_INT64,
                                               static_cast<int64_t>(bound_offsets.size()));
    plan.require(emfit_plan_input(plan.get(), "offsets", records.size() > 1 ? &offsets : nullptr));
}

std::vector<SignalFit> SignalsTest::fit(Plan &plan, const Scene &scene,
                                        const std::vector<Record> &records) {
    bind(plan, scene, records);
    std::vector<std::string> names = blocks_of(scene);
    names.insert(names.end(), {"status", "reason", "iterations", "loglik", "bic"});
    // A trace doubles the work, so only a test that limits the updates gets one.
    if (std::stoi(emfit_plan_get(plan.get(), "max_iter")) < 1000)
        names.emplace_back("trace_loglik");
    std::vector<SignalFit> fits;
    for (Outputs &own : plan.collect(names)) {
        const auto integer = [&](const char *name) { return static_cast<int>(own[name][0]); };
        SignalFit result = {integer("status"),  integer("reason"), integer("iterations"),
                            own["loglik"][0],   own["bic"][0],     {},
                            own["trace_loglik"]};
        result.trace.resize(std::min<size_t>(result.trace.size(), result.iterations + 1));
        for (const std::string &block : blocks_of(scene))
            result.parameters.insert(result.parameters.end(), own[block].begin(), own[block].end());
        fits.push_back(result);
    }
    return fits;
}

SignalFit SignalsTest::fit(const Scene &scene, const Record &values, const std::string &options,
                           const Numbers &start) {
    Plan plan = plan_for(scene, options);
    if (!start.empty())
        plan.set("start", text_of(scene, start));
    return fit(plan, scene, {values}).front();
}

std::vector<SignalsTest::Scene> SignalsTest::every_form(double noise_variance) {
    std::vector<Scene> scenes = {
        make_scene("tones", 37, 1, false, {-0.31, -0.26, 0.2}, noise_variance),
        make_scene("tones", 40, 2, true, {0.04, 0.09}, noise_variance),
        make_scene("delays", 21, 2, false, {3.3, 5.6}, noise_variance),
        make_scene("delays", 24, 1, true, {2.4, 6.2}, noise_variance),
        make_scene("directions", 6, 10, false, {-20, 14}, noise_variance),
        make_scene("directions", 7, 3, false, {5, 33}, noise_variance)};
    scenes.back().positions = {-0.4, 0, 0.55, 0.9, 1.6, 2, 2.7};
    return scenes;
}

Verdict ended(const SignalFit &fit, emfit_status status, emfit_reason reason) {
    if (fit.status != status || fit.reason != reason)
        return testing::AssertionFailure()
               << "the status is " << fit.status << ", for reason " << fit.reason;
    const auto is_finite = [](double number) { return std::isfinite(number); };
    const bool finite = is_finite(fit.loglik) &&
                        std::all_of(fit.parameters.begin(), fit.parameters.end(), is_finite);
    if (finite == (status == EMFIT_BAD_INPUT))
        return testing::AssertionFailure() << "the parameters are " << text_of(fit.parameters);
    return testing::AssertionSuccess();
}

Verdict converged(const SignalFit &fit) {
    return ended(fit, EMFIT_CONVERGED, EMFIT_REASON_NONE);
}

Verdict same_bits(const SignalFit &actual, const SignalFit &expected) {
    const auto all_of = [](const SignalFit &fit) {
        Numbers all = fit.parameters;
        all.insert(all.end(), {fit.loglik, 1.0 * fit.reason, 1.0 * fit.iterations});
        return all;
    };
    return same_bits(all_of(actual), all_of(expected));
}
