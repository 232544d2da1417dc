#include "command.h"

namespace {

class CudaSim : public Command {
  protected:
    Outcome run_on_double(const std::string &arguments) const {
        return shell(program("emfit-cudasim") + arguments);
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

TEST_F(CudaSim, EachAnalysisAgreesWithTheCpu) {
    write("a.csv", wells_table({"A1", "A2"}) + "A1,NA,1\nA2,2,\n");
    const std::string data = "a.csv --by well --restarts 1 --algorithm em --tol 0 --max-iter 5 ";
    const std::pair<std::string, Texts> cases[] = {
        {"-k 1..2 --covariance diag,full --criterion icl", {"k", "icl", "missing", "mean_1_x"}},
        {"--start chosen.csv", {"loglik"}},
        {"--prior conjugate --weights equal", {"objective", "mean_2_y"}},
        {"-k 1 --se --intervals wald", {"mean_1_x_se", "covariance_1_x_y_hi"}},
        {"-k 1 --intervals parametric --bootstrap 9 --level 0.8", {"mean_1_x_lo"}},
        {"-k 1 --intervals nonparametric --bootstrap 9 --level 0.8", {"mean_1_y_hi"}},
        {"-k 1 --test bootstrap --bootstrap 4", {"statistic", "p_value", "q_value"}}};
    write("chosen.csv", "id,k,mean_1_x,mean_1_y,mean_2_x,mean_2_y,model\n"
                        "A1,1,0,0,,,gmm k=1\nA2,2,0,0,3,3,gmm k=2\n");
    const std::string on_gpu = "fit gmm --device cuda " + data;
    for (const auto &[options, columns] : cases) {
        SCOPED_TRACE(options);
        const Outcome outcome = run_on_double(on_gpu + options);
        ASSERT_EQ(outcome.code, 0) << outcome.err;
        EXPECT_THAT(outcome.err, HasSubstr("on cuda:0"));
        expect_close(Csv(outcome.out), fit(data + options + " --device cpu"), columns);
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

TEST_F(CudaSim, AllGpusWriteTheBytesOfOne) {
    write("a.csv", wells_table({"A1", "A2", "A3"}));
    const std::string data = " gmm a.csv --by well --restarts 1 --max-iter 2 ";
    const std::string truth =
        " gmm --truth 'weight=1 mean=0 variance=1' --samples 9 --replicates 5";
    table_of("fit" + data + "-o fits.csv");
    for (const std::string &command : Texts{
             "fit" + data + "-k 1..2 --se", "predict fits.csv a.csv --by well", "simulate" + truth,
             "fit" + data + "-k 1 --intervals nonparametric --bootstrap 4 --level 0.5"}) {
        const Outcome all = run_on_double(command + " --device cuda:all");
        ASSERT_EQ(all.code, 0) << all.err;
        EXPECT_THAT(all.err, HasSubstr("on cuda:all"));
        EXPECT_EQ(all.out, run_on_double(command + " --device cuda:1").out) << command;
    }
    const Outcome all = run_on_double("study" + truth + " --device cuda:all");
    EXPECT_THAT(all.err, HasSubstr("on cuda:all"));
    EXPECT_EQ(Csv(all.out).column("mean_1_rmse"),
              Csv(run_on_double("study" + truth + " --device cuda:1").out).column("mean_1_rmse"));
}

TEST_F(CudaSim, ModelsWithArraysDrawFitAndPredictAsOnTheCpu) {
    write("system.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 2 4\n"
                        "1 1\n2 2\n3 1\n3 2\n");
    const struct {
        std::string model, truth, parameter;
    } cases[] = {
        {"linear --design '1,0;1,1;1,3;2,1' --noise-covariance 1,2,1,3", "theta=1,2", "theta_2"},
        {"signals", "frequency=0.1,0.3 --snr 20 --samples 16", "frequency_2"},
        {"tomography --system system.mtx --background 1", "intensity=20,30", "intensity_2"}};
    for (const auto &each : cases) {
        SCOPED_TRACE(each.model);
        const auto on_both = [&](const Texts &command, const std::string &file) {
            const Outcome outcome = run_on_double(joined(command) + " --device cuda -o gpu" + file);
            EXPECT_THAT(outcome.err, HasSubstr("on cuda:0"));
            table_of(joined(command) + " --device cpu -o cpu" + file);
        };
        on_both({"simulate", each.model, "--replicates 3 --truth", each.truth}, ".npy");
        on_both({"fit", each.model, "gpu.npy --algorithm sage --tol 0 --max-iter 4"}, ".csv");
        expect_close(Csv(read("gpu.csv")), Csv(read("cpu.csv")), {"loglik", each.parameter});
        on_both({"predict cpu.csv cpu.npy"}, "-rows.csv");
        const Csv rows(read("gpu-rows.csv"));
        expect_close(rows, Csv(read("cpu-rows.csv")), {"log_density"});
        EXPECT_NEAR(rows.sum("log_density"), Csv(read("gpu.csv")).sum("loglik"), 1e-6);
    }
}

} // namespace
