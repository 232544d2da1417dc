// What a test does to its own process: faults, limits and modes.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

// Of the allocations that the library makes on this thread.
struct Allocations {
    int until_failure = 0; // counts down, and the one that brings it to 0 fails
    int live = 0;
};
extern thread_local Allocations allocations;

// How many more threads this one may start through the library's own calls; negative for any.
extern thread_local int threads_allowed;

extern const bool is_sanitized;

// Lets the address space grow by that many bytes from its present size, or if negative by any.
void limit_memory(int64_t bytes);

// Runs the code in a forked child, and says how that ended: "" if it returned true.
std::string in_child(const std::function<bool()> &code);

// Rounding, traps, sticky flags and flush-to-zero.
using FloatingMode = std::array<uint64_t, 4>;
FloatingMode floating_mode();
// Each as it is not by default.
void set_odd_floating_mode();
