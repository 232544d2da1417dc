// What must not change a result: at all on one device, and beyond rounding between devices.
#include "support/devices.h"

#include <algorithm>
#include <cmath>

namespace {

DEVICE_SUITE(SameBits, all_devices());
DEVICE_SUITE(Agreement, all_devices());

constexpr std::array all_algorithms = {"auto", "em", "sage", "nem"};

Batch ragged_batch() {
    return batch_of_lengths({Full, 2, 2, 0}, {40, 12, 130, 33, 64, 25, 70});
}

TEST_P(SameBits, AtAnyThreadsChunkAndDeviceMemory) {
    const Batch batch = ragged_batch();
    for (const char *algorithm : all_algorithms) {
        Plan fitter = fixed(algorithm, 4);
        const Fits expected = fitter.set("threads=1 restarts=2").trace(3).fit(batch);
        for (const char *options : {"threads=2", "threads=5 chunk=3", "chunk=1",
                                    "chunk=auto threads=auto device_memory=16"})
            EXPECT_TRUE(same_bits(fitter.set(options).fit(batch), expected))
                << algorithm << " " << options;
    }
}

TEST_P(SameBits, ForALongProblemAtAnyThreads) {
    const Data data = overlapping({Full, 2, 1, long_length()}).data;
    for (const char *precision : {"precision=float64", "precision=float32"}) {
        Plan fitter = fixed("nem", sized(5, 1));
        const Fit expected = fitter.set("threads=1 restarts=2").set(precision).fit(data);
        EXPECT_TRUE(same_bits(fitter.set("threads=3 device_memory=16").fit(data), expected));
    }
}

TEST_P(SameBits, AtAnyPlaceInTheBatch) {
    Batch batch = ragged_batch();
    Plan fitter = plan("k=2");
    Fits expected = fitter.fit(batch);
    std::reverse(batch.begin(), batch.end());
    std::reverse(expected.begin(), expected.end());
    EXPECT_TRUE(same_bits(fitter.first_problem(1000).fit(batch), expected));
}

TEST_P(SameBits, RaggedOrDense) {
    Batch batch = batch_of({Diag, 2, 3, 37}, 4);
    batch[2] = with_weights(batch[2]);
    Plan fitter = fixed("nem", 4);
    const Fits dense = fitter.shape(Diag, 2).fit(batch);
    EXPECT_TRUE(same_bits(fitter.ragged().fit(batch), dense));
}

TEST_P(SameBits, AtAnyInputStrides) {
    constexpr int problems = 3, n = 37, d = 2;
    const Batch batch = batch_of({Full, 2, d, n}, problems);
    Plan fitter = fixed("auto", 4);
    const Fits expected = fitter.fit(batch);
    using Strides = std::array<int, 3>;
    for (const Strides strides :
         {Strides{1, problems, problems * n}, Strides{n * d, 1, n}, Strides{300, 7, 3},
          Strides{-n * d, -d, -1}, Strides{90, -2, 1}}) {
        Numbers buffer(2000, NAN);
        double *origin = &buffer[1000];
        for (int p = 0; p < problems; p++)
            for (int e = 0; e < n * d; e++)
                origin[p * strides[0] + e / d * strides[1] + e % d * strides[2]] =
                    batch[p].values[e];
        emfit_array values = emfit_dense_3d(origin, EMFIT_FLOAT64, problems, n, d);
        std::copy(strides.begin(), strides.end(), values.strides);
        EXPECT_TRUE(same_bits(fitter.input("values", values).bind_outputs().run(), expected))
            << "problem stride " << strides[0];
    }
}

TEST_P(SameBits, WhenOneDataSetServesEveryStart) {
    const auto [data, start] = overlapping({Full, 2, 2, 40});
    Plan fitter = fixed("em", 3);
    fitter.starts({start, transformed(start, {0.3, 0}, {1, 1})});
    const Fits expected = fitter.fit(Batch(2, data));
    EXPECT_FALSE(same_bits(expected[0], expected[1]));
    emfit_array values = emfit_dense_3d(data.values.data(), EMFIT_FLOAT64, 2, 40, 2);
    values.strides[0] = 0;
    EXPECT_TRUE(same_bits(fitter.input("values", values).bind_outputs().run(), expected));
}

TEST_P(SameBits, FromAnyInputType) {
    const Numbers whole = {1, 2, 4, 3, 2, 21, 25, 22, 20, 27, -1};
    const std::vector<float> floats(whole.begin(), whole.end());
    const std::vector<int32_t> ints(whole.begin(), whole.end());
    const std::vector<int64_t> longs(whole.begin(), whole.end());
    Plan fitter = plan();
    const Fit expected = fitter.fit(Data{whole});
    for (const emfit_array &values : {emfit_dense_1d(floats.data(), EMFIT_FLOAT32, 11),
                                      emfit_dense_2d(ints.data(), EMFIT_INT32, 11, 1),
                                      emfit_dense_3d(longs.data(), EMFIT_INT64, 1, 11, 1)})
        EXPECT_TRUE(same_bits(fitter.input("values", values).bind_outputs().run()[0], expected))
            << "type " << values.type;
}

TEST_P(SameBits, FromAReusedPlanAsFromAFreshOne) {
    Plan reused = fixed("auto", 3);
    for (const Shape &shape : {Shape{Full, 2, 1, 30}, Shape{Tied, 4, 6, 150}, Shape{Diag, 1, 2, 5},
                               Shape{Full, 2, 1, long_length()}, Shape{Spherical, 3, 2, 40}}) {
        const Batch batch = batch_of(shape, shape.n < 100 ? 3 : 1);
        const std::string precision = shape.d == 2 ? "precision=float32" : "precision=float64";
        Plan fresh = fixed("auto", 3);
        for (Plan *fitter : {&reused, &fresh})
            fitter->shape(shape.covariance, shape.k).set(precision).set("restarts=1");
        EXPECT_TRUE(same_bits(reused.fit(batch), fresh.fit(batch))) << shape;
    }
}

// Fits on the device, and on whichever instruction set it is not.
void expect_agreement(Plan &fitter, const Batch &batch, double tolerance) {
    const Fits fits = fitter.fit(batch);
    const std::string device = emfit_plan_device(fitter.get());
    const Fits expected =
        fitter.set("device", device == "cpu:baseline" ? "cpu" : "cpu:baseline").fit(batch);
    fitter.set("device", device);
    for (size_t p = 0; p < fits.size(); p++) {
        EXPECT_TRUE(close_to(fits[p], expected[p], tolerance)) << "problem " << p;
        EXPECT_EQ(fits[p].status, expected[p].status);
    }
}

TEST_P(Agreement, EveryAlgorithmFromDefaultStarts) {
    for (const Covariance covariance : all_covariances)
        for (const char *algorithm : all_algorithms)
            for (const int d : {1, 3}) {
                const Shape shape = {covariance, 3, d, 90};
                TRACE(shape << " " << algorithm);
                const Batch batch = {overlapping(shape).data};
                expect_agreement(fixed(algorithm, 4).shape(covariance, 3), batch, 1e-9);
            }
}

TEST_P(Agreement, EveryNoiseKindInBothPrecisions) {
    for (const char *kind : {"truncated", "screened", "blind", "multiplicative"})
        for (const Covariance covariance : all_covariances) {
            TRACE(kind << " " << name_of(covariance));
            const auto [data, start] = overlapping({covariance, 2, 1 + 2 * covariance, 70});
            Plan fitter = fixed("nem", 3);
            fitter.set("noise_kind", kind).start(start).first_problem(5);
            expect_agreement(fitter, {data, with_weights(data)}, 1e-9);
            expect_agreement(fitter.set("precision=float32"), {data}, 1e-4);
        }
}

TEST_P(Agreement, ConvergedFits) {
    for (const char *options : {"", "algorithm=sage accelerate=squarem", "algorithm=nem"}) {
        TRACE(options);
        Plan fitter = plan(options);
        expect_agreement(fitter, batch_of({Full, 2, 2, 60}, sized(20, 2)), 1e-5);
    }
}

// At this length a GPU cuts the problem into slices while the CPU does not.
TEST_P(Agreement, BetweenTheTwoDrivers) {
    const Batch batch = {with_weights(overlapping({Full, 2, 1, 8300}).data)};
    expect_agreement(fixed("nem", 2).set("restarts=3"), batch, 1e-9);
}

} // namespace
