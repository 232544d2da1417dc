// Indices, primitives, turn-taking and divergence.
#include "support.h"

#include <curand_kernel.h>

#include <numeric>
#include <set>

namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsNan;

using Threads = InBothOrders;
INSTANTIATE_TEST_SUITE_P(CudaSim, Threads, both_orders());

__global__ void count_visits(int *visits) {
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    __syncthreads();
    const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    visits[block * blockDim.x * blockDim.y * blockDim.z + thread]++;
}

TEST_P(Threads, EachRunsOnceWithItsOwnIndices) {
    EXPECT_THAT(output_of(count_visits, 24 * 105, {{2, 3, 4}, {7, 5, 3}}), Each(1));
    EXPECT_THAT(output_of(count_visits, 1024, {1, 1024}), Each(1));
}

__global__ void take_tickets(int *tickets) {
    tickets[1 + blockIdx.x * blockDim.x + threadIdx.x] = atomicAdd(tickets, 1);
}

TEST_P(Threads, RunInTheChosenOrder) {
    std::vector<int> expected(1 + 6 * 64, 6 * 64);
    if (GetParam() == CUDA_SIM_FORWARDS)
        std::iota(expected.begin() + 1, expected.end(), 0);
    else
        std::iota(expected.rbegin(), expected.rend() - 1, 0);
    EXPECT_EQ(output_of(take_tickets, expected.size(), {6, 64}), expected);
}

template <class T>
__global__ void sum_and_rotate(T *out) {
    const int lane = static_cast<int>(threadIdx.x);
    const T scale = static_cast<T>(sizeof(T) == 8 ? 1LL << 40 : 1);
    T sum = scale * static_cast<T>(lane);
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(all_lanes, sum, distance);
    out[lane] = sum / scale + __shfl_sync(all_lanes, static_cast<T>(lane), lane + 1);
}

template <class... Types>
void check_shuffles() {
    const auto check = [](const auto &values) {
        for (int lane = 0; lane < 32; lane++)
            EXPECT_EQ(static_cast<double>(values[lane]), 496 + (lane + 1) % 32);
    };
    (check(output_of(sum_and_rotate<Types>, 32)), ...);
}

TEST_P(Threads, ShuffleEveryType) {
    check_shuffles<int, unsigned, long long, unsigned long long, float, double>();
}

__global__ void shuffle_in_sections(unsigned *out) {
    const unsigned lane = threadIdx.x;
    out[lane] = __shfl_sync(all_lanes, lane, 9, 8);
    out[32 + lane] = __shfl_xor_sync(all_lanes, lane, 8, 8);
    if (lane < 16)
        out[64 + lane] = __shfl_sync(0x0000ffff, lane, 3);
    else
        out[64 + lane] = __ballot_sync(0xffff0000, 1);
    __syncwarp();
}

TEST_P(Threads, PartsOfAWarpWorkApart) {
    const std::vector<unsigned> out = output_of(shuffle_in_sections, 96);
    for (unsigned lane = 0; lane < 32; lane++) {
        EXPECT_EQ(out[lane], lane / 8 * 8 + 1);
        EXPECT_EQ(out[32 + lane], lane & ~8U);
        EXPECT_EQ(out[64 + lane], lane < 16 ? 3 : 0xffff0000);
    }
}

__global__ void cast_votes(unsigned *out) {
    const unsigned lane = threadIdx.x;
    const unsigned ballot = __ballot_sync(all_lanes, lane % 4 == 1 ? -7 : 0);
    const int one = __any_sync(all_lanes, lane == 31), none = __any_sync(all_lanes, 0);
    const int every = __all_sync(all_lanes, 1), most = __all_sync(all_lanes, lane != 5);
    out[lane] = one && !none && every && !most ? ballot : 0;
}

TEST_P(Threads, Vote) {
    EXPECT_THAT(output_of(cast_votes, 32), Each(0x22222222U));
}

// Each problem takes a different number of steps, so warps exit at different times.
__global__ void pull_from_queue(unsigned long long *queue_then_teams) {
    for (;;) {
        unsigned long long problem = 0;
        if (threadIdx.x % 32 == 0)
            problem = atomicAdd(queue_then_teams, 1);
        problem = __shfl_sync(all_lanes, problem, 0);
        if (problem >= 40)
            return;
        for (unsigned long long step = 0; step < 40 + 7 * problem; step++)
            __syncwarp();
        if (threadIdx.x % 32 == 0)
            queue_then_teams[1 + problem] = 1 + blockIdx.x * 3 + threadIdx.x / 32;
    }
}

TEST_P(Threads, EveryWarpOfResidentBlocksGetsWorkFromAQueue) {
    const auto out = output_of(pull_from_queue, 41, {4, 96});
    EXPECT_EQ(out[0], 40U + 12);
    EXPECT_THAT(std::set(out.begin() + 1, out.end()),
                ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
}

__global__ void reverse_block(double *out) {
    emfit_shared_memory[threadIdx.x] = blockIdx.x * blockDim.x + threadIdx.x;
    for (unsigned delay = 0; delay < threadIdx.x / 32 * 50; delay++)
        __syncwarp();
    __syncthreads();
    out[blockIdx.x * blockDim.x + threadIdx.x] = emfit_shared_memory[blockDim.x - 1 - threadIdx.x];
}

TEST_P(Threads, EachBlockHasItsOwnSharedMemory) {
    const std::vector<double> out = output_of(reverse_block, 9 * 96, {9, 96, 96 * sizeof(double)});
    for (size_t i = 0; i < out.size(); i++)
        EXPECT_EQ(static_cast<size_t>(out[i]), i / 96 * 96 + 95 - i % 96);
}

__global__ void read_then_write_shared(double *out) {
    out[blockIdx.x] = emfit_shared_memory[0];
    emfit_shared_memory[0] = 1;
}

TEST_P(Threads, SharedMemoryStartsAsNanInEveryBlock) {
    EXPECT_THAT(output_of(read_then_write_shared, 9, {9, 1, 8}), Each(IsNan()));
}

// ---- Planted races ----

enum class Barrier { none, warp, block };

template <Barrier barrier>
__global__ void broadcast(double *out) {
    if (threadIdx.x == 0)
        emfit_shared_memory[0] = 42;
    if (barrier == Barrier::warp)
        __syncwarp();
    if (barrier == Barrier::block)
        __syncthreads();
    out[threadIdx.x] = emfit_shared_memory[0];
}

TEST_P(Threads, AMissingBarrierShowsInOneOrder) {
    const bool hidden = GetParam() == CUDA_SIM_FORWARDS;
    EXPECT_EQ(output_of(broadcast<Barrier::none>, 32, {1, 32, 8}).back() == 42, hidden);
    EXPECT_EQ(output_of(broadcast<Barrier::warp>, 64, {1, 64, 8}).back() == 42, hidden);
    EXPECT_THAT(output_of(broadcast<Barrier::warp>, 32, {1, 32, 8}), Each(42));
    EXPECT_THAT(output_of(broadcast<Barrier::block>, 64, {1, 64, 8}), Each(42));
}

__global__ void all_lanes_add(int *total) {
    *total += __shfl_sync(all_lanes, 5, 0);
}

TEST_P(Threads, ASumThatEveryLaneAddsIsTooLarge) {
    EXPECT_THAT(output_of(all_lanes_add, 1), ElementsAre(32 * 5));
}

// ---- Divergence ----

TEST_P(Threads, DifferentPrimitivesAreReported) {
    const auto kernel = +[] {
        if (threadIdx.x == 7)
            __any_sync(all_lanes, 1);
        else
            __syncwarp();
    };
    EXPECT_DEATH(run(kernel, {}), "divergent.*__syncwarp.*thread .7,0,0. waits in __any_sync");
}

TEST_P(Threads, DifferentCallSitesAreReported) {
    const auto kernel = +[] {
        if (threadIdx.x < 16)
            __syncwarp();
        if (threadIdx.x >= 16)
            __syncwarp();
    };
    EXPECT_DEATH(run(kernel, {}), "divergent barrier.*threads_test.cpp:.*threads_test.cpp:");
}

TEST_P(Threads, ALaneThatExitsWhileOthersWaitIsReported) {
    const auto kernel = +[] {
        if (threadIdx.x != 35)
            __shfl_xor_sync(all_lanes, 1.0, 1);
    };
    EXPECT_DEATH(run(kernel, {1, 64}), "divergent barrier.*thread .35,0,0. has exited");
}

TEST_P(Threads, AWarpThatSkipsABlockBarrierIsReported) {
    const auto kernel = +[] {
        if (threadIdx.x < 32)
            __syncthreads();
    };
    EXPECT_DEATH(run(kernel, {1, 64}), "divergent barrier.*__syncthreads.*has exited");
}

TEST_P(Threads, WrongMasksAreReported) {
    EXPECT_DEATH(run(+[] { __syncwarp(1); }, {}), "a mask that leaves it out");
    EXPECT_DEATH(run(+[] { __syncwarp(threadIdx.x ? all_lanes : 3); }, {}), "another mask");
    EXPECT_DEATH(run(+[] { __shfl_sync(all_lanes, 0, 20); }, {1, 16}), "lane 20, which takes no");
    EXPECT_DEATH(run(+[] { __shfl_sync(all_lanes, 0, 0, 3); }, {}), "shuffle of width 3");
    EXPECT_DEATH(__syncwarp(), "host code called a device function");
}

// The known answers are those that the generator's authors publish with Random123.
TEST(CudaSimPhilox, GivesThePublishedAnswers) {
    const auto words = [](uint4 counter, uint2 key) {
        const uint4 out = curand_Philox4x32_10(counter, key);
        return std::vector{out.x, out.y, out.z, out.w};
    };
    EXPECT_THAT(words({0, 0, 0, 0}, {0, 0}),
                ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
    EXPECT_THAT(words({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}),
                ElementsAre(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd));
    EXPECT_THAT(words(make_uint4(0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344),
                      make_uint2(0xa4093822, 0x299f31d0)),
                ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

} // namespace
