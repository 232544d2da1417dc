#include "devices.h"

#include "reference.h"

#include <algorithm>

static std::vector<Device> devices_where(bool (*wanted)(const Device &)) {
    std::vector<Device> devices;
    for (const Device &device : all_devices())
        if (wanted(device))
            devices.push_back(device);
    return devices;
}

std::vector<Device> real_devices() {
    return devices_where([](const Device &device) { return !device.simulated; });
}

std::vector<Device> cpu_devices() {
    return devices_where([](const Device &device) { return !device.is_gpu(); });
}

std::vector<Device> gpu_devices() {
    return devices_where([](const Device &device) { return device.is_gpu(); });
}

std::vector<Device> first_cpu() {
    std::vector<Device> devices = cpu_devices();
    devices.resize(std::min<size_t>(devices.size(), 1));
    return devices;
}

std::ostream &operator<<(std::ostream &out, const Device &device) {
    std::string label = device.name;
    std::replace(label.begin(), label.end(), ':', '_');
    return out << label << (!device.simulated ? "" : device.backwards ? "_backwards" : "_forwards");
}

void DeviceTest::SetUp() {
    prepare(GetParam());
}

Plan DeviceTest::plan(const std::string &options) {
    return Plan("device=" + GetParam().name + " " + options);
}

Plan DeviceTest::fixed(const std::string &algorithm, int updates) {
    return plan("tol=0 algorithm=" + algorithm + " max_iter=" + std::to_string(updates));
}

int DeviceTest::sized(int real, int simulated) {
    return GetParam().simulated ? simulated : real;
}

int DeviceTest::long_length() {
    return GetParam().is_gpu() ? 8203 : 40003;
}

Verdict DeviceTest::follows_reference(const std::string &algorithm, const Problem &problem,
                                      int updates) {
    const auto &[data, start] = problem;
    const Fit fit = fixed(algorithm, updates).start(start).fit(data);
    if (fit.iterations != updates)
        return testing::AssertionFailure() << algorithm << " ended after " << fit.iterations
                                           << " updates, for reason " << fit.reason;
    return fits_as(fit, data, reference::iterate(algorithm, updates, data, start), 1e-9)
           << " of " << algorithm;
}
