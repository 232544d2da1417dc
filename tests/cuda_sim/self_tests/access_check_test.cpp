// Faults that give the right answer in both orders, and that only the access check finds.
#include "checked_kernels.h"
#include "support.h"

namespace {

constexpr Shape warp = {1, 32, 32 * sizeof(double)};

using AccessCheck = InBothOrders;
INSTANTIATE_TEST_SUITE_P(CudaSim, AccessCheck, both_orders());

TEST_P(AccessCheck, BarriersOrderMemory) {
    const DeviceArray<double> out(32);
    run(rotate_twice, warp, out.data(), Between::syncwarp, Between::syncthreads);
    EXPECT_EQ(out.read()[31], 1);
}

TEST_P(AccessCheck, ShufflesAndVotesDoNot) {
    const DeviceArray<double> out(32);
    EXPECT_DEATH(run(rotate_twice, warp, out.data(), Between::shuffle, Between::syncwarp),
                 "races: it reads memory that another lane has changed");
    EXPECT_DEATH(run(rotate_twice, warp, out.data(), Between::syncwarp, Between::vote),
                 "races: it changes memory that another lane has used");
}

TEST_P(AccessCheck, LanesMayShareAStoreOnlyOfOneValue) {
    const DeviceArray<double> out(32);
    EXPECT_DEATH(run(all_lanes_store, warp, out.data(), false), "races: it changes");
    // clang tells only of the store in a read-modify-write.
    EXPECT_DEATH(run(all_lanes_increment, warp, out.data()), "races: it (reads|changes)");
    run(all_lanes_store, warp, out.data(), true);
    EXPECT_THAT(out.read(), testing::Each(5));
}

TEST_P(AccessCheck, NeighbouringBytesAreSeparate) {
    const DeviceArray<double> out(32);
    run(store_neighbouring_bytes, warp, out.data());
    EXPECT_EQ(out.read()[3], 0);
}

TEST_P(AccessCheck, AKernelCannotReachPageableMemory) {
    std::vector<double> pageable(32);
    EXPECT_DEATH(run(all_lanes_store, warp, pageable.data(), true), "pageable host memory");
    run(all_lanes_store, warp, PinnedArray<double>(32).data(), true);
}

} // namespace
