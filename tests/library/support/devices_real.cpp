#include "devices.h"

std::vector<Device> all_devices() {
    std::vector<Device> devices;
    emfit_device_info info;
    for (int index = 0; emfit_device_at(index, &info); index++)
        devices.push_back({info.name});
    return devices;
}

void prepare(const Device &) {}
