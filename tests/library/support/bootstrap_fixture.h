// What the tests of the bootstrap share.
#pragma once

#include "devices.h"
#include "random.h"

class BootstrapTest : public DeviceTest {
  protected:
    using Names = std::vector<std::string>;

    static Plan plan_of(const char *model, const std::string &options) {
        return Plan("threads=1 " + options + " device=" + GetParam().name, model);
    }

    static Plan plan(const std::string &options) {
        return plan_of("gmm", options);
    }

    // Unit normals, of which that share is moved by `gap` in every feature.
    static Data two_groups(Random &random, int n, double gap, double share = 0.5, int d = 1) {
        Data data{{}, d};
        for (int row = 0; row < n; row++) {
            const double centre = random.uniform() < share ? gap : 0;
            for (int feature = 0; feature < d; feature++)
                data.values.push_back(centre + random.normal());
        }
        return data;
    }

    static Batch many(int problems, int n, double gap, double share = 0.5) {
        Random random(n);
        Batch batch;
        for (int i = 0; i < problems; i++)
            batch.push_back(two_groups(random, n, gap, share));
        return batch;
    }

    static Verdict agree(const Outputs &actual, const Outputs &expected) {
        for (const auto &[name, numbers] : expected)
            if (Verdict verdict = same_bits(actual.at(name), numbers); !verdict)
                return verdict << " in " << name;
        return testing::AssertionSuccess();
    }

    // Each problem gets the same bits alone as in the batch, in one chunk or many.
    static void expect_same_in_any_batch(Plan fitter, const Batch &batch, const Names &names) {
        const std::vector<Outputs> whole = fitter.set("threads=2").bind(batch).collect(names);
        const std::vector<Outputs> cut = fitter.set("threads=1 chunk=3").collect(names);
        for (size_t i = 0; i < batch.size(); i++) {
            TRACE("problem " << i);
            EXPECT_TRUE(agree(cut[i], whole[i]));
            fitter.set("chunk=auto").first_problem(static_cast<int64_t>(i)).bind({batch[i]});
            EXPECT_TRUE(agree(fitter.collect(names)[0], whole[i]));
        }
    }

    static Verdict refuses(Plan &fitter, const std::string &output, const std::string &part) {
        try {
            fitter.collect({output});
        } catch (const std::exception &error) {
            return contains(error.what(), part);
        }
        return testing::AssertionFailure() << "it was accepted";
    }
};
