#include "command.h"

namespace {

class Usage : public Command {
    void SetUp() override {
        Command::SetUp();
        write("a.csv", wells_table({"A1"}));
    }
};

TEST_F(Usage, PrintsItsVersion) {
    EXPECT_THAT(run("--version").out, testing::MatchesRegex("emfit [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST_F(Usage, HelpHasCommandsModelsAndExamples) {
    const Outcome help = run("--help");
    EXPECT_EQ(help.code, 0);
    for (const char *part : {"fit MODEL FILE", "info", "Gaussian mixture", "emfit fit gmm"})
        EXPECT_THAT(help.out, HasSubstr(part));
    EXPECT_EQ(run("help").out, help.out);
}

TEST_F(Usage, FitHelpListsBothKindsOfOption) {
    const Outcome help = run("fit --help");
    EXPECT_EQ(help.code, 0);
    for (const char *part : {"-k ", "--max-iter", "--device", "--sample-weight", "Examples"})
        EXPECT_THAT(help.out, HasSubstr(part));
    EXPECT_THAT(help.out, Not(HasSubstr("max_iter")));
    EXPECT_EQ(run("help fit").out, help.out);
    EXPECT_THAT(run("fit gmm -h").out, HasSubstr("--covariance"));
}

TEST_F(Usage, HelpListsWhatEachCommandTakes) {
    const std::string rate = run("rate --help").out, predict = run("predict --help").out;
    EXPECT_THAT(rate, testing::AllOf(HasSubstr("--blocks"), HasSubstr("--noise-covariance"),
                                     Not(HasSubstr("--max-iter")), Not(HasSubstr("--system"))));
    EXPECT_THAT(predict, testing::AllOf(HasSubstr("RESULT FILE"), HasSubstr("--by"),
                                        Not(HasSubstr("--start"))));
    EXPECT_EQ(run("help rate").out, rate);
    EXPECT_EQ(run("help predict").out, predict);
    EXPECT_THAT(run("simulate tomography --help").out,
                testing::AllOf(HasSubstr("--system FILE"), Not(HasSubstr("--transmission FILE"))));
}

TEST_F(Usage, InfoListsDevicesAndModels) {
    const Outcome info = run("info");
    EXPECT_EQ(info.code, 0);
    EXPECT_THAT(info.out, HasSubstr("cpu:"));
    EXPECT_THAT(info.out, testing::AnyOf(HasSubstr("cuda:0"), HasSubstr("no GPU")));
    EXPECT_THAT(info.out, HasSubstr("gmm"));
    EXPECT_THAT(run("info --help").out, HasSubstr("Usage: emfit info"));
}

TEST_F(Usage, RefusesWrongCommands) {
    const std::pair<const char *, const char *> cases[] = {{"", "no command"},
                                                           {"fitt gmm a.csv", "did you mean fit?"},
                                                           {"help inof", "did you mean info?"},
                                                           {"info now", "no arguments"},
                                                           {"fit a.csv", "a model and a file"},
                                                           {"fit gnm a.csv", "gmm"}};
    for (const auto &[arguments, cause] : cases) {
        const Outcome outcome = run(arguments);
        EXPECT_EQ(outcome.code, 2) << arguments;
        EXPECT_THAT(outcome.err, HasSubstr(cause));
    }
}

TEST_F(Usage, TakesOptionsInEveryForm) {
    const Csv expected = fit("a.csv -k 3 --max-iter 2");
    EXPECT_EQ(expected.text("iterations"), "2");
    EXPECT_THAT(expected.header, testing::Contains("weight_3"));
    for (const char *form : {"-k3 --max-iter=2 a.csv", "--k 3 a.csv --max-iter 9 --max-iter 2",
                             "-k=3 --max-iter 2 -- a.csv"})
        EXPECT_EQ(fit(form).rows, expected.rows) << form;
}

TEST_F(Usage, RefusesWrongOptions) {
    expect_refusal("a.csv --max-itr 5", {"unknown option --max-itr", "did you mean --max-iter?"});
    expect_refusal("a.csv --colums x", {"did you mean --columns?"});
    expect_refusal("a.csv --zzzzzzzz", {"emfit fit --help"});
    expect_refusal("a.csv -k", {"-k needs a value"});
    expect_refusal("a.csv --by --rows", {"--by needs a value"});
    expect_refusal("a.csv --rows=yes", {"--rows takes no value"});
    expect_refusal("a.csv --separator pipe", {"--separator", "semicolon"});
    expect_refusal("a.csv --skip -1", {"--skip"});
    expect_refusal("a.csv --header --no-header", {"contradict"});
    expect_refusal("a.csv --rows --sample-weight x", {"--sample-weight", "--rows"});
    expect_refusal("- -", {"only once"});
}

TEST_F(Usage, RespellsTheLibrarysMessages) {
    expect_refusal("a.csv --max-iter many", {"--max-iter", "many"});
    expect_refusal("a.csv -k 0", {"-k"});
    expect_refusal("a.csv --covariance diagg", {"--covariance", "diag"});
    expect_refusal("a.csv --noise-steps 2", {"--noise-steps", "nem"});
}

TEST_F(Usage, StrictReportsProblemsThatDidNotConverge) {
    EXPECT_EQ(run("fit gmm a.csv --strict").code, 0);
    EXPECT_EQ(run("fit gmm a.csv --max-iter 1").code, 0);
    const Outcome strict = run("fit gmm a.csv --max-iter 1 --strict");
    EXPECT_EQ(strict.code, 3);
    EXPECT_EQ(Csv(strict.out).text("status"), "max_iter");
    EXPECT_THAT(strict.err, HasSubstr("Raise --max-iter"));
}

TEST_F(Usage, SummarisesUnlessQuiet) {
    const std::string summary = run("fit gmm a.csv --device cpu").err;
    for (const char *part : {"1 problem ", "on cpu", "x, y", "left out    well", "converged   1"})
        EXPECT_THAT(summary, HasSubstr(part));
    EXPECT_EQ(run("fit gmm a.csv --quiet").err, "");
}

} // namespace
