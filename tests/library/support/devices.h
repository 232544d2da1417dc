// Suites that run once on each device, with the device at the end of every test's name.
#pragma once

#include "checks.h"
#include "generate.h"

struct Device {
    std::string name; // a value of the option `device`
    bool simulated = false;
    bool backwards = false; // the order of the test double's threads

    bool is_gpu() const {
        return name.rfind("cuda", 0) == 0;
    }
};

std::ostream &operator<<(std::ostream &out, const Device &device);

// Each test program defines these two.
std::vector<Device> all_devices();
void prepare(const Device &device);

// For cases that are too large for the test double.
std::vector<Device> real_devices();
std::vector<Device> cpu_devices();
std::vector<Device> gpu_devices();
// For what no device changes. The test double's program has none.
std::vector<Device> first_cpu();

class DeviceTest : public testing::TestWithParam<Device> {
  protected:
    void SetUp() override;

    static Plan plan(const std::string &options = "");
    // Exactly `updates` updates.
    static Plan fixed(const std::string &algorithm, int updates);

    // The double is so slow that it gets smaller cases.
    static int sized(int real, int simulated);
    // Observations enough for a problem to be cut into slices, whatever its shape.
    static int long_length();

    // Compares a few updates from the problem's start with the reference's.
    static Verdict follows_reference(const std::string &algorithm, const Problem &problem,
                                     int updates = 3);
};

#define DEVICE_SUITE(suite, devices) FIXTURE_SUITE(DeviceTest, suite, devices)
#define FIXTURE_SUITE(fixture, suite, devices)                                                     \
    using suite = fixture; /* NOLINT(bugprone-macro-parentheses) */                                \
    GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(suite);                                          \
    INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(devices), testing::PrintToStringParamName())
