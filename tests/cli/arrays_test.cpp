// The models that have arrays of their own, and the files that hold those arrays.
#include "command.h"

#include <cmath>

namespace {

class Arrays : public Command {
  protected:
    void SetUp() override {
        Command::SetUp();
        write("y.csv", "y\n6\n3\n7\n");
    }

    void expect_bad_market(const std::string &text, const Texts &causes) {
        write("bad.mtx", "%%MatrixMarket " + text);
        expect_usage_error("fit tomography y.csv --system bad.mtx", causes);
    }

    const std::string matrix = "'1,0.5;0.5,1;1,1'";
};

TEST_F(Arrays, EveryFormOfAMatrixGivesTheSameFit) {
    const Csv dense = table_of("fit linear y.csv --design " + matrix);
    const Csv sparse = table_of("fit tomography y.csv --background 1 --system " + matrix);
    // The normal equations' solution, and the likelihood's maximum on its boundary.
    EXPECT_NEAR(dense.number("theta_1"), 106.0 / 17, 1e-9);
    EXPECT_NEAR(dense.number("theta_2"), 4.0 / 17, 1e-9);
    EXPECT_NEAR(sparse.number("intensity_1"), 5.234119, 1e-4);
    const std::string forms[] = {
        npy_of("3, 2", {1, .5, .5, 1, 1, 1}),
        replaced(npy_of("3, 2", {1, .5, 1, .5, 1, 1}), "False", "True "),
        "1,0.5\n0.5,1\n1,1",
        "1,0.5,\n0.5,1,\n1,1,\n",
        "# a b\n1 0.5\n0.5\t1\n\n1  1\n",
        ",0,1\n0,1,0.5\n1,0.5,1\n2,1,1\n",
        "\uFEFFbin;left;right\r\nu;1;0,5\r\nv;0,5;1\r\nw;1;1\r\n",
        "%%MatrixMarket matrix array real general\n3 2\n1\n.5\n1\n5e-1\n1\n+1",
        ("\n%%matrixmarket MATRIX Coordinate Real GENERAL\r\n% note\r\n\r\n 3 2 7\r\n3 2 1\r\n"
         "1 1 0.25\r\n%\r\n2 1 5.0D-01\r\n\r\n1\t2\t0.5\r\n2 2 1 % why\r\n3 1 1\r\n1 1 "
         "0.75\r\n\r\n")};
    for (const std::string &form : forms) {
        SCOPED_TRACE(form);
        write("a", form);
        EXPECT_EQ(table_of("fit linear y.csv --design a").fit(), dense.fit());
        const Csv image = table_of("fit tomography y.csv --background 1 --system - < a");
        EXPECT_NEAR(image.number("intensity_1"), sparse.number("intensity_1"), 1e-12);
        EXPECT_NEAR(image.number("loglik"), sparse.number("loglik"), 1e-12);
    }
}

TEST_F(Arrays, MatrixMarketFillsInWhatItsBannerImplies) {
    const std::pair<const char *, const char *> cases[] = {
        {"coordinate integer symmetric\n3 3 4\n1 1 2\n2 1 1\n2 2 3\n3 3 4", "2,1,0;1,3,0;0,0,4"},
        {"coordinate integer symmetric\n3 3 4\n1 1 2\n1 2 1\n2 2 3\n3 3 4", "2,1,0;1,3,0;0,0,4"},
        {"array real symmetric\n3 3\n2\n1\n0\n3\n0\n4\n", "2,1,0;1,3,0;0,0,4"},
        {"coordinate pattern symmetric\n3 3 3\n2 1\n2 2\n3 3\n", "0,1,0;1,1,0;0,0,1"}};
    for (const auto &[text, numbers] : cases) {
        write("a.mtx", std::string("%%MatrixMarket matrix ") + text);
        EXPECT_EQ(table_of("fit linear y.csv --design a.mtx").fit(),
                  table_of(joined({"fit linear y.csv --design '", numbers, "'"})).fit());
    }
    write("a.mtx", "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n4\n");
    EXPECT_THAT(table_of("fit kmeans a.mtx --rows -k 1").column("mean_1"),
                ElementsAre("-1", "-1", "2"));
}

TEST_F(Arrays, MatrixMarketFaultsNameTheirLine) {
    const std::string banner = "matrix coordinate real general\n% note\n";
    expect_bad_market("matrix coordinate real\n", {"bad.mtx, line 1", "banner"});
    expect_bad_market("matrix sparse real general\n", {"line 1", "'sparse'", "coordinate"});
    expect_bad_market("matrix array pattern general\n3 2\n", {"line 1", "pattern"});
    expect_bad_market(banner + "3 2\n", {"line 3", "rows, columns and entries"});
    expect_bad_market(banner + "3 2 1\n0 1 1\n", {"line 4", "the row is 0", "from 1 to 3"});
    expect_bad_market(banner + "3 2 1\n\n1 3 1\n", {"line 5", "the column is 3"});
    expect_bad_market(banner + "3 2 1\n1 1 1,5\n", {"line 4", "'1,5' is not a number"});
    expect_bad_market(banner + "3 2 1\n1 1 nan\n", {"line 4", "not finite"});
    expect_bad_market(banner + "3 2 1\n1 1\n", {"line 4", "3 numbers"});
    expect_bad_market(banner + "3 2 2\n1 1 1\n", {"cut short", "1 of its 2"});
    expect_bad_market(banner + "3 2 1\n1 1 1\n2 2 1\n", {"line 5", "more entries"});
    expect_bad_market(banner + "3 2 999999999999\n1 1 1\n", {"line 3", "too short"});
    expect_bad_market(banner + "3 99999999999999999999 1\n1 1 1\n", {"line 3", "columns"});
    expect_bad_market(banner + "3 1000000000 1\n1 1 1\n", {"--system bad.mtx", "1000000000"});
    expect_bad_market(banner + "3 2 1\n1 1 -1\n", {"--system bad.mtx", "negative"});
    expect_bad_market("matrix coordinate real symmetric\n3 2 1\n1 1 1\n", {"line 2", "square"});
    expect_bad_market("matrix coordinate real symmetric\n3 3 2\n2 1 1\n1 2 1\n",
                      {"line 4", "both"});
    write("vast.mtx", "%%MatrixMarket " + banner + "1000000 1000000 1\n1 1 1\n");
    expect_usage_error("fit linear y.csv --design vast.mtx", {"line 3", "limit"});
}

TEST_F(Arrays, FaultsNameTheOptionAndTheFile) {
    const std::pair<const char *, Texts> cases[] = {
        {"1,0\n0,1\n1,\n", {"--design", "a.csv, line 3, column x2"}},
        {"u,v\n1,0\n0,one\n1,1\n", {"a.csv, line 3, column v", "'one'"}},
        {"u,group,v\n1,a,0\n0,b,1\n1,a,1\n", {"column group", "'a' is not a number"}},
        {"u,v\n", {"--design a.csv", "no numbers"}},
        {"1,0\n0,1\n", {"y.csv", "3", "2"}}};
    for (const auto &[text, causes] : cases) {
        write("a.csv", text);
        expect_usage_error("fit linear y.csv --design a.csv", causes);
    }
    expect_usage_error("fit linear y.csv", {"--design"});
    expect_usage_error("fit linear y.csv --design absent.npy", {"'absent.npy'", "not a file"});
    expect_usage_error("rate --design absent.npy", {"cannot read absent.npy"});
    expect_usage_error("rate --design '1,2;3'", {"--design 1,2;3", "row 2"});
    expect_usage_error("fit linear y.csv --noise-covariance -1 --design " + matrix,
                       {"--noise-covariance -1", "positive definite"});
    expect_usage_error("fit gmm y.csv --design 1", {"gmm has no option --design"});
    expect_usage_error("simulate tomography --transmission 1",
                       {"is for emfit fit and emfit predict"});
    expect_usage_error("fit linear - --design -", {"only once"});
}

TEST_F(Arrays, TableOptionsSettleAnArrayOnlyWhereItIsInDoubt) {
    write("numbered.csv", "0,1\n1,0.5\n0.5,1\n1,1\n");
    write("plain.csv", "1,0.5\n0.5,1\n1,1\n");
    write("commas.csv", "y\n6,0\n3,0\n7,0\n");
    const Texts expected = table_of("fit linear y.csv --design plain.csv").fit();
    expect_usage_error("fit linear y.csv --design numbered.csv", {"--header"});
    EXPECT_EQ(table_of("fit linear y.csv --design numbered.csv --header").fit(), expected);
    EXPECT_EQ(table_of("fit linear commas.csv --design plain.csv --header --decimal comma").fit(),
              expected);
    EXPECT_EQ(run("rate --design numbered.csv --header").out, run("rate --design plain.csv").out);
    write("whole.csv", "0,1\n1,1\n");
    write("floats.csv", "0.0 1.0\n0.5 1.0\n");
    expect_usage_error("rate --design whole.csv", {"--design whole.csv", "--no-header"});
    EXPECT_EQ(table_of("rate --design whole.csv --no-header").rows,
              table_of("rate --design '0,1;1,1'").rows);
    EXPECT_EQ(table_of("rate --design floats.csv").rows, table_of("rate --design '0,1;.5,1'").rows);
}

TEST_F(Arrays, AreRecordedAndNeverOverwritten) {
    write("a.csv", "1,0.5\n0.5,1\n1,1\n");
    for (const char *command : {"fit linear y.csv", "simulate linear --truth theta=1,2", "rate",
                                "study linear --truth theta=1,2 --replicates 2"}) {
        expect_usage_error(joined({command, "--design a.csv -o a.csv"}), {"also an input"});
        table_of(joined({command, "--design a.csv --noise-covariance 2 -o out.csv"}));
        for (const char *part :
             {R"("design": "a.csv")", R"("file": "a.csv")", R"(covariance": "2")"})
            EXPECT_THAT(read("out.csv.json"), HasSubstr(part)) << command;
    }
    EXPECT_EQ(read("a.csv"), "1,0.5\n0.5,1\n1,1\n");
}

TEST_F(Arrays, ADesignComesFromColumnsOrIsGivenForEachProblem) {
    const std::string rows = "site,dose,y\na,0,1\nb,1,4\na,1,3\nb,2,3\nb,4,1\na,2,5\n";
    write("equal.csv", rows);
    write("ragged.csv", rows + "c,NA,1\nc,1,2\nd,1,1\nd,1,2\n");
    write("each.npy", npy_of("2, 3, 2", {1, 0, 1, 1, 1, 2, 1, 1, 1, 2, 1, 4}));
    const Outcome outcome = run("fit linear ragged.csv --by site --design intercept,dose");
    const Csv lines(outcome.out);
    const double expected[2][2] = {{1, 2}, {5, -1}};
    EXPECT_THAT(lines.column("status"),
                ElementsAre("converged", "converged", "bad_input", Not("converged")));
    EXPECT_THAT(outcome.err, HasSubstr("ragged.csv, line 8, column dose"));
    EXPECT_EQ(lines.text("model"), "linear columns=y by=site design=intercept,dose");
    const Csv given = table_of("fit linear equal.csv --by site --columns y --design each.npy "
                               "--trace trace.csv");
    for (size_t row = 0; row < 2; row++) {
        EXPECT_NEAR(lines.number("theta_1", row), expected[row][0], 1e-12);
        EXPECT_NEAR(lines.number("theta_2", row), expected[row][1], 1e-12);
        EXPECT_EQ(given.fit(row), lines.fit(row));
    }
    EXPECT_EQ(Csv(read("trace.csv")).column("theta_2").back(), given.text("theta_2", 1));
    expect_usage_error("fit linear y.csv --design each.npy", {"2 problems of 3 rows", "1 of 3"});
    expect_usage_error("fit linear ragged.csv --by site --columns y --design each.npy",
                       {"differ in length"});
}

TEST_F(Arrays, ABackgroundIsSharedOrGivenForEachProblem) {
    write("frames.csv", "frame,a,b,c\nu,6,3,7\nv,6,3,7\n");
    write("each.csv", "1,1,1\n2,1,0.5\n");
    write("one.csv", "2,1,0.5\n");
    write("long.csv", "counts,r\n6,2\n3,1\n7,0.5\n");
    const std::string command = "fit tomography --system " + matrix;
    const Csv each = table_of(command + " frames.csv --rows --background each.csv");
    EXPECT_NEAR(each.number("intensity_1"), 5.234119, 1e-4);
    write("swapped.csv", "frame,a,b,c\nv,2,1,0.5\nu,1,1,1\n");
    expect_usage_error(command + " frames.csv --rows --background swapped.csv",
                       {"'u' is its row 2"});
    for (const char *rest : {"y.csv --background 2,1,0.5", "frames.csv --rows --background one.csv",
                             "long.csv --background r"})
        EXPECT_NEAR(table_of(joined({command, rest})).number("loglik"), each.number("loglik", 1),
                    1e-7);
}

TEST_F(Arrays, TheSummarySaysWhatToDo) {
    write("frames.csv", "6,3,7\n6,3\n6,-3,7\n");
    const std::pair<std::string, Texts> cases[] = {
        {"tomography frames.csv --rows --system " + matrix,
         {"converged   1", "lost or repeated rows", "nothing subtracted"}},
        {"tomography y.csv --system '1,0;0,0;1,1'", {"--background above 0"}},
        {"linear y.csv y.csv --design each.npy", {"Leave out a column"}}};
    write("each.npy", npy_of("2, 3, 2", {1, 0, 1, 1, 1, 2, 1, 2, 1, 2, 1, 2}));
    for (const auto &[arguments, parts] : cases) {
        const std::string summary = run("fit " + arguments).err;
        for (const std::string &part : parts)
            EXPECT_THAT(summary, HasSubstr(part));
    }
}

TEST_F(Arrays, RateGivesThePapersFactorsAndTheArraysBehindThem) {
    const std::string command = "rate --design '1,1;0,1' --blocks 1,1";
    const Csv rates = table_of(command);
    EXPECT_THAT(Texts(rates.header.begin(), rates.header.begin() + 2),
                ElementsAre("algorithm", "rate"));
    EXPECT_THAT(rates.column("algorithm"), ElementsAre("em", "em_best", "sage"));
    EXPECT_NEAR(rates.number("rate", 0), std::pow(std::cos(M_PI / 8), 2), 1e-12);
    EXPECT_NEAR(rates.number("rate", 2), 0.5, 1e-12);
    EXPECT_NEAR(table_of(command + " --show principal_angles").number("principal_angles"), 45,
                1e-9);
    EXPECT_NEAR(table_of(command + " --show fisher_data").number("x2", 1), 2, 1e-12);
    // EM's own information, supplied as a space, converges as EM does.
    for (const std::string file : {"space.csv", "space.npy"}) {
        table_of(joined({command, "--show fisher_complete -o", file}));
        const Csv supplied = table_of(joined({command, "--complete-information", file}));
        EXPECT_EQ(supplied.text("algorithm", 3), "supplied");
        EXPECT_NEAR(supplied.number("rate", 3), rates.number("rate", 0), 1e-12);
    }
    write("two.csv", "3\n2\n");
    EXPECT_NEAR(table_of("fit linear two.csv --design '1,1;0,1' --algorithm sage --rate")
                    .number("convergence_rate"),
                0.5, 1e-6);
    expect_usage_error("rate gmm", {"linear", "'gmm'"});
    expect_usage_error(command + " --show angles", {"principal_angles"});
    expect_usage_error(command + " --max-iter 3", {"is for emfit fit and emfit study"});
}

TEST_F(Arrays, WhatIsSimulatedIsFittedAsItStands) {
    write("pulse.csv", "1\n2-1i\n-1\n");
    const struct {
        std::string model, truth, parameter;
        double value;
    } cases[] = {{"linear --noise-covariance 1e-6 --design " + matrix, "theta=1,2", "theta_2", 2},
                 {"signals", "frequency=0.1,0.3 --snr 60", "frequency_2", 0.3},
                 {"signals", "frequency=0.1,0.3 --snr 60 --sampling real", "frequency_2", 0.3},
                 {"signals --kind delays --pulse pulse.csv", "delay=3,9 --snr 60 --samples 32",
                  "delay_2", 9},
                 {"signals --kind directions --positions -1,0,0.5,1,2",
                  "angle=-20,30 --snr 60 --features 3", "angle_2", 30},
                 {"tomography --system " + matrix, "intensity=1e7,2e7", "intensity_2", 2e7},
                 {"tomography --blank 1e7 --system " + matrix,
                  "'intensity=1e7,2e7 survival=.5,.6,.7'", "survival_2", 0.6}};
    for (const auto &each : cases) {
        SCOPED_TRACE(each.model);
        for (const char *file : {"data.csv", "data.npy"})
            table_of(
                joined({"simulate", each.model, "--replicates 1 -o", file, "--truth", each.truth}));
        table_of(joined({"fit", each.model, "data.csv -o fit.csv"}));
        const Csv result(read("fit.csv"));
        EXPECT_NEAR(result.number(each.parameter), each.value, 0.01 * each.value);
        EXPECT_EQ(table_of(joined({"fit", each.model, "data.npy"})).fit(), result.fit());
        EXPECT_NEAR(table_of("predict fit.csv data.npy").sum("log_density"),
                    result.number("loglik"), 1e-4);
        table_of(joined({"simulate", each.model, "--truth fit.csv --replicates 1 -o again.npy"}));
        EXPECT_EQ(read("again.npy").substr(0, 25), read("data.npy").substr(0, 25)) << "its type";
        EXPECT_NEAR(table_of(joined({"fit", each.model, "again.npy"})).number(each.parameter),
                    each.value, 0.02 * each.value);
    }
}

TEST_F(Arrays, ComplexValuesAreReadAsProgramsWriteThem) {
    write("clean.csv", "z\n1+2j\n-0.5-1j\n3+0j\n0-2j\n2+1j\n");
    const Texts expected = table_of("fit signals clean.csv -k 1").fit();
    for (const char *form :
         {" (1.0e+00+2.0e+00j)\n (-5.0e-01-1.0e+00j)\n (3+0j)\n (0+-2j)\n (2+1j)\n",
          "\"\",\"z\"\n\"1\",1+2i\n\"2\",-0.5-1i\n\"3\",3+0i\n\"4\",0-2i\n\"5\",2+1i\n",
          ",z\n0,(1+2j)\n1,(-0.5-1j)\n2,(3+0j)\n3,-2j\n4,(2+1j)\n",
          "1 + 2im\n-0.5 - 1im\n3 + 0im\n0 - 2im\n2 + 1im\n",
          "name;z\na;1+2i\nb;-0,5-i\nc;3\nd;-2i\ne;2+i\n"}) {
        write("z.csv", form);
        EXPECT_EQ(table_of("fit signals z.csv -k 1").fit(), expected) << form;
    }
    write("z.csv", "1+2j -0.5-1j 3 -2j 2+1j\n");
    EXPECT_EQ(table_of("fit signals z.csv -k 1 --rows").fit(), expected);
    write("z.csv", "z\n1+2j\n1+nanj\n3j\n");
    EXPECT_EQ(table_of("fit signals z.csv -k 1").text("status"), "bad_input");
    write("z.csv", "z\n1+2j\n1+2\n3j\n");
    expect_usage_error("fit signals z.csv", {"line 3", "'1+2' is not a number"});
    expect_usage_error("fit signals clean.csv y.csv --columns 1", {"y.csv has real values"});
    // For any other model, 1i is a label.
    write("labels.csv", "well,x\n1i,1\n2i,2\n3j,6\n");
    EXPECT_EQ(table_of("fit kmeans labels.csv -k 1").text("mean_1"), "3");
    write("z.csv", "replicate,x1\n1,(1+2j)\n");
    expect_refusal("z.csv", {"line 2, column x1 is complex"});
}

TEST_F(Arrays, AnImageReadsBackAsAStart) {
    table_of("simulate tomography --shape 128x128 --angles 2 --replicates 2 -o scan.npy");
    const std::string command = "fit tomography scan.npy --background 1 --max-iter ";
    table_of(command + "1 --shape 128x128 --angles 2 -o image.csv");
    const Csv first(read("image.csv")), again = table_of(command + "0 --start image.csv");
    ASSERT_GT(first.header.size(), 128U * 128);
    ASSERT_EQ(again.header, first.header);
    for (size_t column = 4; column + 2 < first.header.size(); column++)
        ASSERT_NEAR(std::stod(again.rows[1][column]), std::stod(first.rows[1][column]), 1e-8);
}

} // namespace
