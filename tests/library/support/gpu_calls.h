// A small example of each of the library's calls, under each driver that can serve it.
#pragma once

#include "errors.h"
#include "generate.h"
#include "gpu_mirror.h"
#include "study.h"

#include <algorithm>
#include <sstream>

enum class CallKind { fit, predict, simulate, study };

struct GpuCall {
    const char *name, *model;
    CallKind kind;
    std::vector<int> lengths;
    std::string options;
    Names outputs;
};

inline std::ostream &operator<<(std::ostream &out, const GpuCall &call) {
    return out << call.name;
}

inline std::vector<GpuCall> gpu_calls() {
    const std::vector<int> resident = {20, 9, 33}, stepped = {8192, 7}, panel = {4, 4, 4};
    const std::string once = "k=1 restarts=1 max_iter=0 start=mean=1 ";
    const std::string choice = "k=1..2 restarts=1 max_iter=0 ";
    const std::string intervals = "level=0.3 bootstrap=2 intervals=";
    const std::string draws = "replicates=3 reach=none max_iter=0 ";
    const std::string mixture = draws + "truth=weight=1~mean=0~variance=1 start=mean=1 samples=";
    const std::string fitted = "k=1 start=weight=1~mean=1~variance=2";
    const Names fit = {"status", "loglik", "mean"}, line = {"status", "loglik", "theta"};
    using K = CallKind;
    return {
        {"ResidentFit", "gmm", K::fit, resident, "restarts=1 max_iter=1 weights=equal", fit},
        {"ResidentPrediction", "gmm", K::predict, resident, fitted, {"label", "log_density"}},
        {"ResidentChoice", "gmm", K::fit, resident, choice, {"status", "k", "candidate_bic"}},
        {"ResidentErrors", "gmm", K::fit, resident, "k=1", {"se_status", "se_mean"}},
        {"ResidentBootstrap", "gmm", K::fit, {9, 5}, once + intervals + "parametric", {"lo_mean"}},
        {"ResidentTest",
         "gmm",
         K::fit,
         {9},
         "k=1 restarts=1 max_iter=0 test=bootstrap bootstrap=2",
         {"statistic", "q_value"}},
        {"ResidentStudy", "gmm", K::study, {}, mixture + "5", {}},
        {"Simulation", "gmm", K::simulate, {}, mixture + "5", {"simulated"}},
        {"SteppedFit", "gmm", K::fit, stepped, once, fit},
        {"SteppedPrediction", "gmm", K::predict, stepped, fitted, {"status", "log_density"}},
        {"SteppedChoice", "gmm", K::fit, stepped, choice, {"status", "k", "mean"}},
        {"SteppedErrors", "gmm", K::fit, stepped, once, {"se_status", "se_mean"}},
        {"SteppedBootstrap",
         "gmm",
         K::fit,
         {8192},
         once + intervals + "nonparametric",
         {"lo_mean"}},
        {"SteppedStudy", "gmm", K::study, {}, mixture + "8192 replicates=2", {}},
        {"PanelFit", "linear", K::fit, panel, "", line},
        {"PanelPrediction", "linear", K::predict, panel, "start=theta=1,2", {"status", "fitted"}},
        {"PanelErrors", "linear", K::fit, panel, "", {"se_status", "se_theta"}},
        {"PanelBootstrap", "linear", K::fit, {4}, intervals + "parametric", {"hi_theta"}},
        {"PanelSimulation",
         "linear",
         K::simulate,
         {},
         "replicates=3 truth=theta=1,2",
         {"simulated"}},
        {"PanelStudy", "linear", K::study, {}, "replicates=3 reach=none truth=theta=1,2", {}}};
}

// A plan that is ready for such a call, with its outputs as float64.
class Caller {
  public:
    Caller(const GpuCall &call, const std::string &options)
        : plan("", call.model), kind(call.kind) {
        std::istringstream words(call.options + " threads=1 " + options);
        for (std::string word; words >> word;) {
            std::replace(word.begin(), word.end(), '~', ' ');
            plan.set(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
        }
        static const double design[] = {1, 0, 1, 1, 1, 3, 2, 1};
        if (call.model == std::string("linear"))
            plan.input("design", emfit_dense_2d(design, EMFIT_FLOAT64, 4, 2));
        if (!call.lengths.empty())
            plan.bind(batch_of_lengths({Full, 2, 1, 0}, call.lengths));
        for (const std::string &name : call.outputs) {
            const emfit_array shape = plan.describe(name);
            const Numbers &kept = host[name] = Numbers(elements_of(shape), Plan::unwritten);
            plan.output(name, emfit_dense(kept.data(), EMFIT_FLOAT64, shape.rank, shape.shape));
        }
    }

    emfit_error call() {
        if (kind != CallKind::study)
            return kind == CallKind::fit       ? emfit_fit(plan.get(), 5)
                   : kind == CallKind::predict ? emfit_predict(plan.get())
                                               : emfit_simulate(plan.get(), 5);
        const emfit_table *summary = nullptr;
        const emfit_error error = emfit_study(plan.get(), nullptr, nullptr, &summary);
        host.clear();
        for (const Row &point : summary ? rows_of(summary) : Rows())
            for (const auto &[name, number] : point.numbers)
                host[name].push_back(name == "seconds" ? 0 : number);
        return error;
    }

    // From whichever memory they are in.
    Outputs outputs() {
        for (const auto &[name, array] : plan.outputs)
            if (array.memory == EMFIT_DEVICE)
                require(cudaMemcpy(host.at(name).data(), array.data, GpuMirror::bytes_of(array),
                                   cudaMemcpyDeviceToHost));
        return host;
    }

    Outputs run() {
        plan.require(call());
        return outputs();
    }

    Plan plan;
    GpuMirror mirror{plan};

  private:
    CallKind kind;
    Outputs host;
};
