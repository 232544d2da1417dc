#include "command.h"

namespace {

class CudaSim : public Command {
  protected:
    Outcome run_on_double(const std::string &arguments) const {
        return shell("'" EMFIT_CUDASIM_PROGRAM "' " + arguments);
    }

    static void expect_close(const Csv &result, const Csv &expected, const Texts &columns) {
        ASSERT_EQ(result.column(expected.header.at(0)), expected.column(expected.header.at(0)));
        for (size_t row = 0; row < result.rows.size(); row++)
            for (const std::string &name : columns)
                EXPECT_NEAR(result.number(name, row), expected.number(name, row), 1e-8) << name;
    }
};

TEST_F(CudaSim, InfoListsItsDevices) {
    const std::string info = run_on_double("info").out;
    EXPECT_THAT(info, HasSubstr("cuda:1"));
    EXPECT_THAT(info, Not(HasSubstr("no GPU")));
}

TEST_F(CudaSim, AgreesWithTheCpu) {
    write("a.csv", wells_table({"A1", "A2", "A3"}));
    for (const std::string algorithm : {"em", "sage", "nem"}) {
        const std::string options =
            "a.csv --by well --restarts 1 --tol 0 --max-iter 6 --algorithm " + algorithm;
        const Outcome outcome =
            run_on_double("fit gmm " + options + " --device cuda --trace gpu.csv");
        ASSERT_EQ(outcome.code, 0) << outcome.err;
        EXPECT_THAT(outcome.err, HasSubstr("on cuda:0"));
        const Texts columns = {"loglik", "weight_1", "mean_2_y", "covariance_1_x_y"};
        expect_close(Csv(outcome.out), fit(options + " --device cpu --trace cpu.csv"), columns);
        expect_close(Csv(read("gpu.csv")), Csv(read("cpu.csv")), columns);
    }
}

TEST_F(CudaSim, DrawsAndStudiesAsTheCpuDoes) {
    const std::string truth =
        " gmm --truth 'weight=.5,.5 mean=-2,2 variance=1' --samples 40 --replicates 4";
    const std::string study =
        "study" + truth +
        " --start mean=-1,1 --algorithm nem --sweep noise=0,1 --tol 0 --max-iter 5 --reach none";
    const std::pair<std::string, Texts> cases[] = {
        {"simulate" + truth + " --first 3", {"x1"}},
        {study, {"iterations_mean", "mean_1_bias", "variance_2_rmse"}}};
    for (const auto &[command, columns] : cases) {
        const Outcome outcome = run_on_double(command + " --device cuda");
        ASSERT_EQ(outcome.code, 0) << outcome.err;
        EXPECT_THAT(outcome.err, HasSubstr("on cuda:0"));
        expect_close(Csv(outcome.out), table_of(command + " --device cpu"), columns);
    }
}

} // namespace
