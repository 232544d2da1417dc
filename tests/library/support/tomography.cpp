#include "tomography.h"

emfit_array vector_of(const Numbers &numbers) {
    return emfit_dense_1d(numbers.data(), EMFIT_FLOAT64, static_cast<int64_t>(numbers.size()));
}

Plan scan_plan(const Device &device, const Scanner &scanner, const std::string &options) {
    Plan plan("device=" + device.name + " " + options, "tomography");
    plan.set("shape", std::to_string(scanner.height) + "x" + std::to_string(scanner.width));
    plan.set("penalty", scanner.penalty);
    plan.input("system", emfit_dense_2d(scanner.system.data(), EMFIT_FLOAT64, scanner.bins,
                                        scanner.pixels()));
    plan.input("background", vector_of(scanner.background));
    if (!scanner.blank.empty()) {
        plan.input("blank", vector_of(scanner.blank));
        plan.input("transmission_background", vector_of(scanner.transmission_background));
    }
    return plan;
}

Plan &start_from(Plan &plan, const Image &image) {
    return plan.set("start",
                    "intensity=" + text_of(image.intensity) +
                        (image.survival.empty() ? "" : " survival=" + text_of(image.survival)));
}

std::vector<Outputs> reconstruct(Plan &plan, const Batch &frames) {
    std::vector<std::string> names = {"status", "reason",    "iterations",
                                      "loglik", "objective", "intensity"};
    if (plan.inputs.count("blank"))
        names.emplace_back("survival");
    return plan.bind(frames).collect(names);
}

Image image_of(const Outputs &fit) {
    return {fit.at("intensity"), fit.count("survival") ? fit.at("survival") : Numbers()};
}

Verdict same_bits(const Outputs &actual, const Outputs &expected) {
    for (const auto &[name, numbers] : expected) {
        Verdict verdict = same_bits(actual.at(name), numbers);
        if (!verdict)
            return verdict << " in " << name;
    }
    return testing::AssertionSuccess();
}
