// Plans and fits of the model `signals`, for the scenes of signals_reference.h.
#pragma once

#include "devices.h"
#include "signals_reference.h"

struct SignalFit {
    int status, reason, iterations;
    double loglik, bic;
    Numbers parameters;
    Numbers trace; // of the log-likelihood
};

class SignalsTest : public DeviceTest {
  protected:
    using Scene = signals_reference::Scene;
    using Record = signals_reference::Record;

    // With the scene's kind and shared inputs. The scene must outlive it.
    static Plan plan_for(const Scene &scene, const std::string &options = "");
    // With the scene's truth and shape too.
    static Plan drawing(const Scene &scene, const std::string &options = "");
    // The records may differ in length. They are copied, until the next call.
    void bind(Plan &plan, const Scene &scene, const std::vector<Record> &records);
    std::vector<SignalFit> fit(Plan &plan, const Scene &scene, const std::vector<Record> &records);
    // `start` may be empty, or end after any block.
    SignalFit fit(const Scene &scene, const Record &values, const std::string &options = "",
                  const Numbers &start = {});

    // A small scene of each form, with sources close enough to disturb each other.
    static std::vector<Scene> every_form(double noise_variance);

  private:
    Numbers bound_values;
    std::vector<int64_t> bound_offsets;
};

// As the option `start` or `truth`.
std::string text_of(const signals_reference::Scene &scene, const Numbers &parameters);
std::string name_of(const signals_reference::Scene &scene);
Verdict ended(const SignalFit &fit, emfit_status status, emfit_reason reason);
Verdict converged(const SignalFit &fit);
Verdict same_bits(const SignalFit &actual, const SignalFit &expected);
