#include "trials.h"

#include <cstdlib>
#include <sstream>

using namespace cases;

Sample Trial::draw(int rows) {
    return of.draw(random, rows >= 0 && of.has(Ragged) ? rows : of.size.rows);
}

const std::string &Trial::one_of(const Texts &options) {
    return cases::one_of(options, random);
}

const Block &Trial::any_block() {
    const Block &block = cases::one_of(of.blocks, random);
    return block.range == Derived ? of.blocks[0] : block;
}

double Trial::by_precision(double float64, double float32) const {
    return is_single ? float32 : float64;
}

Fitter Trial::fitter(const Case &changed, const std::string &options) {
    last_options = "device=" + device + (is_single ? " precision=float32 " : " ") + options;
    return {changed, last_options};
}

Outputs Trial::fit(const Sample &sample, const std::string &options, bool from_start) {
    return fitter(of, options).load({sample}, from_start).solve()[0];
}

Verdict Trial::unless(const std::string &fault, const Sample &sample, const Outputs &fit) const {
    if (fault.empty())
        return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << fault << "\nin the fit" << describe(fit) << "\nof" << describe(sample);
}

Verdict Trial::is_honest(const Sample &sample, const Outputs &fit) const {
    std::string fault = malformation(of, fit);
    if (fault.empty() && is_sound(fit))
        fault = wrong_loglik(of, sample, fit, by_precision(1e-9, 1e-4));
    return unless(fault, sample, fit);
}

Verdict Trial::is_right(const Sample &sample, const Outputs &fit, const std::string &held) const {
    REQUIRE(is_honest(sample, fit));
    return unless(room_to_climb(of, sample, fit, by_precision(1e-5, 1e-4), held), sample, fit);
}

Verdict Trial::is_right_but_for_rounding(const Sample &sample, const Outputs &fit) const {
    const double tolerance = by_precision(1e-4, 1e-2);
    std::string fault = malformation(of, fit);
    if (fault.empty() && is_sound(fit) && !rests_on_rounding(of, sample, fit, tolerance / 10))
        fault =
            wrong_loglik(of, sample, fit, tolerance) + room_to_climb(of, sample, fit, tolerance);
    return unless(fault, sample, fit);
}

Verdict Trial::agree(const Outputs &actual, const Outputs &expected, double tolerance) const {
    if (is_sound(actual) != is_sound(expected))
        return testing::AssertionFailure()
               << "only one is sound:" << describe(actual) << "\nand" << describe(expected);
    for (const Block &block : of.blocks)
        if (Verdict verdict = close_to(actual.at(block.name), expected.at(block.name), tolerance);
            !verdict && is_sound(actual))
            return verdict << " in " << block.name << describe(actual) << "\nand"
                           << describe(expected);
    return testing::AssertionSuccess();
}

static Trial draw_trial(const Kind &kind, int seed, Size size, const Device &device) {
    const std::string test = testing::UnitTest::GetInstance()->current_test_info()->name();
    uint64_t key = seed;
    for (const char letter : test.substr(0, test.find('/')) + kind.name)
        key = 131 * key + letter;
    Random random(key);
    const bool is_small = device.simulated;
    size.k = size.k ? size.k : random.integer(1, is_small ? 2 : 4);
    size.d = size.d ? size.d : random.integer(1, is_small ? 2 : 5);
    const int more = !is_small && random.uniform() < 0.1 ? 300 : 20;
    size.rows = size.rows ? size.rows : 4 * size.k * (size.d + 2) + random.integer(0, more);
    const Case made = kind.make(random, size);
    return {made, random, device.name, false};
}

void TrialTest::for_cases(int traits, int seeds, const Check &check, Size size) {
    // The test double is slow, so its two orders of threads share the work.
    int first = GetParam().backwards ? 2 : 1, last = GetParam().simulated ? first : seeds;
    char dash = 0;
    if (const char *range = std::getenv("EMFIT_SEEDS"))
        std::istringstream(range) >> first >> dash >> last;
    const char *only = std::getenv("EMFIT_KIND");
    for (const Kind &kind : all_kinds()) {
        for (int seed = first; seed <= last && (!only || std::string(only) == kind.name); seed++) {
            const Trial drawn = draw_trial(kind, seed, size, GetParam());
            const int precisions = !drawn.of.has(traits) ? 0 : drawn.of.has(HasFloat32) ? 2 : 1;
            for (int precision = 0; precision < precisions; precision++) {
                Trial trial = drawn;
                trial.is_single = precision == 1;
                TRACE("EMFIT_KIND='" << kind.name << "' EMFIT_SEEDS=" << seed << "-" << seed);
                const Verdict verdict = check(trial);
                if (!verdict)
                    ADD_FAILURE() << trial.of.options << " " << trial.last_options << "\n"
                                  << verdict.message();
            }
        }
    }
}
