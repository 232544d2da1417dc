#include "study.h"

#include <cmath>
#include <numeric>

namespace {

int append_rows(void *user, const emfit_table *table) {
    const int texts = table->text_columns, numbers = table->number_columns;
    for (int64_t index = 0; index < table->rows; index++) {
        Row &row = static_cast<Rows *>(user)->emplace_back();
        for (int i = 0; i < texts; i++)
            row.texts[table->names[i]] = table->texts[index * texts + i];
        for (int i = 0; i < numbers; i++)
            row.numbers[table->names[texts + i]] = table->numbers[index * numbers + i];
    }
    return 0;
}

} // namespace

Batch simulate(Plan &plan, int64_t first_replicate) {
    emfit_array array = plan.describe("simulated");
    const int parts = array.type == EMFIT_COMPLEX128 ? 2 : 1;
    Numbers values(parts * elements_of(array), Plan::unwritten);
    array.data = values.data();
    plan.require(emfit_plan_output(plan.get(), "simulated", &array));
    plan.require(emfit_simulate(plan.get(), first_replicate));
    plan.require(emfit_plan_output(plan.get(), "simulated", nullptr));
    const int64_t each = parts * array.shape[1] * array.shape[2];
    Batch batch;
    for (auto first = values.begin(); first != values.end(); first += each)
        batch.push_back({{first, first + each}, parts * static_cast<int>(array.shape[2])});
    return batch;
}

Rows rows_of(const emfit_table *table) {
    Rows rows;
    append_rows(&rows, table);
    return rows;
}

Rows study(Plan &plan, Rows *replicates) {
    const emfit_table *table = nullptr;
    plan.require(emfit_study(plan.get(), replicates ? append_rows : nullptr, replicates, &table));
    return rows_of(table);
}

Numbers column(const Rows &rows, const std::string &name) {
    Numbers numbers;
    for (const Row &row : rows)
        numbers.push_back(row[name]);
    return numbers;
}

Verdict same_results(const Row &actual, const Row &expected) {
    std::map<std::string, double> wanted = expected.numbers;
    for (const auto &cell : actual.numbers)
        wanted.emplace(cell.first, NAN);
    wanted.erase("seconds");
    for (const auto &[name, number] : wanted)
        if (Verdict verdict = same_bits(Numbers{actual[name]}, Numbers{number}); !verdict)
            return verdict << " in the column " << name;
    return testing::AssertionSuccess();
}

Verdict same_results(const Rows &actual, const Rows &expected) {
    if (actual.size() != expected.size())
        return testing::AssertionFailure() << actual.size() << " rows, not " << expected.size();
    Verdict verdict = testing::AssertionSuccess();
    for (size_t row = 0; verdict && row < actual.size(); row++)
        verdict = same_results(actual[row], expected[row]) << " of row " << row;
    return verdict;
}

Plan poster_mixture(const std::string &options) {
    Plan plan("samples=200 fix=weight,mean start=variance=20.25,25 stop=step tol=1e-2 threads=1");
    plan.set("truth", "weight=.5,.5 mean=-2,2 variance=4,4").set(options);
    return plan;
}

Plan awkward_mixture(const std::string &options) {
    Plan plan("samples=12 max_iter=25 algorithm=nem noise=1 noise_kind=blind tol=1e-4 threads=1");
    plan.set("truth", "weight=.4,.6 mean=-2,2 variance=1,2");
    plan.set("start", "weight=1 mean=normal(-2,2),normal(2,2) variance=3").set(options);
    return plan;
}

double mean_of(const Numbers &numbers) {
    return std::accumulate(numbers.begin(), numbers.end(), 0.0) /
           static_cast<double>(numbers.size());
}

double sd_of(const Numbers &numbers) {
    const double mean = mean_of(numbers);
    double squares = 0;
    for (const double number : numbers)
        squares += (number - mean) * (number - mean);
    return std::sqrt(squares / static_cast<double>(numbers.size() - 1));
}
