#include "job.h"

#include <cstring>
#include <sstream>
#include <stdexcept>

namespace {

struct Model {
    const char *blocks, *options;
};

const std::map<std::string, Model> models = {
    {"gmm", {"mean weight covariance", "truth=weight=1,1 mean=0,0,6,7 covariance=1,.3,1"}},
    {"poisson", {"rate weight", "truth=weight=1,1 rate=2.5,22"}},
    {"kmeans", {"mean", "truth=mean=0,9.5&k=2"}},
    {"gamma", {"shape scale", "truth=shape=2.5 scale=3&limit=12"}},
    {"hmm",
     {"mean initial transition covariance",
      "truth=initial=1,0 transition=.7,.3,.3,.7 mean=0,8 variance=1"}},
    {"linear", {"theta", "truth=theta=1.5,2,3&blocks=1,2&algorithm=sage"}},
    {"signals",
     {"frequency amplitude_re amplitude_im noise_variance", "truth=frequency=.1,.3&snr=20"}},
    {"tomography", {"intensity", "shape=3x3&penalty=.5"}},
};

// A star stands for the model's first block.
struct Analysis {
    const char *models, *options, *outputs;
};

const char *const every_model = "gmm poisson kmeans gamma hmm linear signals tomography";

const std::map<std::string, Analysis> analyses = {
    {"fit", {every_model, "", "reason_feature trace_* convergence_rate"}},
    {"start", {"gmm", "start=mean=normal(0,1),0,6,7 weight=1,1&fix=weight,mean_2_b", ""}},
    {"errors", {"gmm poisson gamma linear signals", "intervals=wald", "se_* lo_* se_status"}},
    {"choice", {"gmm poisson hmm signals", "k=1..3", "k candidate_status candidate_reason"}},
    {"icl", {"gmm", "k=1,2&covariance=full,diag&criterion=icl", "k icl"}},
    {"parametric",
     {"gmm poisson gamma hmm linear signals tomography",
      "intervals=parametric&level=.5&bootstrap=4", "lo_* valid_replicates"}},
    {"nonparametric",
     {"gmm poisson kmeans gamma", "intervals=nonparametric&level=.5&bootstrap=4", "hi_*"}},
    {"test", {"gmm poisson signals", "k=1&test=bootstrap&bootstrap=3", "p_value q_value"}},
    {"predict", {every_model, "", ""}},
    {"predict_padded", {"gmm hmm", "k=1..3", "k"}},
    {"study", {every_model, "reach=none", ""}},
    {"study_reach", {"gamma", "intervals=wald", ""}},
    {"study_sweep", {"poisson", "sweep=seed=1,2&reach=none", ""}},
    {"study_choice", {"poisson", "k=1,2&reach=none", ""}},
    {"parts", {"gamma", "reach=none", ""}},
    {"rate", {"linear", "", ""}},
    {"ask", {every_model, "", ""}},
};

bool starts_with(const std::string &text, const char *start) {
    return text.rfind(start, 0) == 0;
}

size_t bytes_in(const emfit_array &array) {
    size_t bytes = array.type == EMFIT_INT32 ? 4 : array.type == EMFIT_COMPLEX128 ? 16 : 8;
    for (int axis = 0; axis < array.rank; axis++)
        bytes *= array.shape[axis];
    return bytes;
}

// Without the columns that a clock gives.
std::string bytes_of(const emfit_table &table) {
    std::string bytes;
    for (int64_t cell = 0; cell < table.rows * table.number_columns; cell++) {
        if (!strstr(table.names[table.text_columns + cell % table.number_columns], "second"))
            bytes.append(reinterpret_cast<const char *>(table.numbers + cell), sizeof(double));
    }
    for (int64_t cell = 0; cell < table.rows * table.text_columns; cell++)
        bytes += table.texts[cell];
    return bytes;
}

} // namespace

std::vector<std::string> split(const std::string &text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream(text);
    for (std::string part; getline(stream, part, separator);) {
        if (!part.empty())
            parts.push_back(part);
    }
    return parts;
}

std::vector<Recipe> all_recipes() {
    std::vector<Recipe> recipes;
    for (const auto &[name, analysis] : analyses) {
        for (const std::string &model : split(analysis.models, ' '))
            recipes.push_back({model, name});
    }
    return recipes;
}

std::ostream &operator<<(std::ostream &out, const Recipe &recipe) {
    return out << recipe.model << " " << recipe.analysis << " " << recipe.options;
}

Job::Job(const Recipe &recipe) : blocks(split(models.at(recipe.model).blocks, ' ')) {
    const Analysis &analysis = analyses.at(recipe.analysis);
    const std::string model = recipe.model;
    steps.push_back(
        {[this] { return (context = emfit_context_create()) ? EMFIT_OK : EMFIT_ERROR_MEMORY; }});
    steps.push_back({[this, model] { return emfit_plan_create(context, model.c_str(), &plan); }});
    set("device=cpu&threads=1&replicates=3&restarts=1&max_iter=4");
    set(model == "tomography" ? "" : "samples=24");
    set(models.at(model).options);
    set(analysis.options);
    set(recipe.options);
    draw(model);
    if (starts_with(recipe.analysis, "study") || recipe.analysis == "rate") {
        tabulate(recipe.analysis == "rate");
    } else if (recipe.analysis == "parts") {
        tally_parts();
    } else if (recipe.analysis == "ask") {
        ask();
    } else {
        std::vector<std::string> outputs =
            split(std::string("status reason iterations loglik ") + analysis.outputs, ' ');
        for (std::string &name : outputs)
            name = name.back() == '*' ? name.substr(0, name.size() - 1) + blocks[0] : name;
        outputs.insert(outputs.end(), blocks.begin(), blocks.end());
        call(outputs, [this] { return emfit_fit(plan, 0); });
    }
    if (starts_with(recipe.analysis, "predict"))
        predict(model);
}

Job::~Job() {
    emfit_plan_destroy(plan);
    emfit_context_destroy(context);
    emfit_tally_destroy(tally);
}

void Job::set(const std::string &options) {
    for (const std::string &option : split(options, '&')) {
        const std::string name = option.substr(0, option.find('=')),
                          value = option.substr(name.size() + 1);
        steps.push_back({[this, name, value] {
            return name == "device" || name == "threads" || name == "chunk"
                       ? emfit_context_set(context, name.c_str(), value.c_str())
                       : emfit_plan_set(plan, name.c_str(), value.c_str());
        }});
    }
}

emfit_error Job::add_output(const std::string &name) {
    emfit_array &array = arrays[name];
    array.size = sizeof array;
    if (const emfit_error error = emfit_plan_describe(plan, name.c_str(), &array))
        return error;
    array.data = results[name].assign(bytes_in(array), '\0').data();
    return emfit_plan_output(plan, name.c_str(), &array);
}

void Job::unbind_outputs() {
    for (const auto &[name, bytes] : results)
        emfit_plan_output(plan, name.c_str(), nullptr);
}

void Job::call(const std::vector<std::string> &outputs, const std::function<emfit_error()> &call) {
    for (const std::string &name : outputs)
        steps.push_back({[this, name] { return add_output(name); }});
    steps.push_back({call, outputs});
}

void Job::draw(const std::string &model) {
    static const std::vector<int32_t> design = [] {
        std::vector<int32_t> entries;
        for (int row = 0; row < 24; row++)
            entries.insert(entries.end(), {1, row, row * row % 7});
        return entries;
    }();
    static const char *const names[] = {"a", "b"};
    arrays["design"] = emfit_dense_2d(design.data(), EMFIT_INT32, 24, 3);
    if (model == "linear")
        steps.push_back({[this] { return emfit_plan_input(plan, "design", &arrays["design"]); }});
    if (model == "gmm")
        steps.push_back({[this] { return emfit_plan_name_features(plan, names, 2); }});
    call({"simulated"}, [this] { return emfit_simulate(plan, 0); });
    steps.push_back({[this] { return emfit_plan_input(plan, "values", &arrays["simulated"]); }});
}

void Job::predict(const std::string &model) {
    for (const std::string &block : blocks)
        steps.push_back({[this, block] {
            return emfit_plan_input(plan, ("start_" + block).c_str(), &arrays[block]);
        }});
    std::vector<std::string> outputs = {"status", "loglik"};
    for (int i = 0; const char *name = emfit_prediction_at(model.c_str(), i); i++)
        outputs.emplace_back(name);
    call(outputs, [this] { return emfit_predict(plan); });
}

void Job::tabulate(bool rates) {
    const auto sink = [](void *job, const emfit_table *) {
        return static_cast<Job *>(job)->on_rows();
    };
    call(split(rates ? "principal_angles fisher_data" : "", ' '), [this, rates, sink] {
        static const emfit_table stale = {};
        const emfit_table *table = &stale;
        const emfit_error error =
            rates ? emfit_rate(plan, &table) : emfit_study(plan, sink, this, &table);
        EXPECT_EQ(table == nullptr, error != EMFIT_OK);
        results["table"] = table ? bytes_of(*table) : "";
        return error;
    });
}

void Job::tally_parts() {
    steps.push_back({[this] {
        emfit_study_size size = {};
        const emfit_error error = emfit_study_measure(plan, &size);
        part.resize(3 * size.numbers);
        return error;
    }});
    steps.push_back({[this] { return emfit_tally_create(context, plan, &tally); }});
    steps.push_back({[this] { return emfit_study_part(plan, 0, 3, part.data()); }});
    steps.push_back({[this] {
        const emfit_table *rows;
        return emfit_tally_add(tally, 3, part.data(), &rows);
    }});
    steps.push_back({[this] {
        const double *state;
        int64_t length;
        const emfit_error error = emfit_tally_save(tally, &state, &length);
        saved.assign(state, state + length);
        return error;
    }});
    steps.push_back({[this] { return emfit_tally_restore(tally, saved.data(), saved.size()); }});
    steps.push_back({[this] {
        const emfit_table *summary;
        const emfit_error error = emfit_tally_summary(tally, &summary);
        results["table"] = error ? "" : bytes_of(*summary);
        return error;
    }});
}

emfit_error Job::keep(const std::string &name, const char *text) {
    results[name] = text ? text : "";
    return text ? EMFIT_OK : EMFIT_ERROR_MEMORY;
}

void Job::ask() {
    steps.push_back({[this] { return keep("model", emfit_plan_model(plan)); }});
    for (const char *list : {"candidates", "reports", "candidate_reports"})
        steps.push_back({[this, list] { return keep(list, emfit_plan_get(plan, list)); }});
    steps.push_back({[this] {
        emfit_column column;
        const emfit_error error = emfit_plan_column(plan, 1, &column);
        return error ? error : keep("column", column.name);
    }});
}

emfit_error Job::advance(size_t spared) {
    for (; next + spared < steps.size(); next++) {
        if (const emfit_error error = steps[next].take())
            return error;
    }
    return EMFIT_OK;
}

const Results &Job::finish(size_t spared) {
    if (advance(spared))
        throw std::runtime_error(message());
    return results;
}

void Job::repeat_last_step() {
    next = steps.size() - 1;
}

const std::vector<std::string> &Job::next_outputs() const {
    return steps.at(next).outputs;
}

std::vector<double> Job::numbers(const std::string &output) const {
    const emfit_array &array = arrays.at(output);
    const auto *integers = static_cast<const int32_t *>(array.data);
    const auto *reals = static_cast<const double *>(array.data);
    if (array.type == EMFIT_INT32)
        return {integers, integers + bytes_in(array) / sizeof *integers};
    return {reals, reals + bytes_in(array) / sizeof *reals};
}

std::string Job::message() const {
    return emfit_message(context);
}

testing::AssertionResult gave(const Job &job, emfit_error error, emfit_error expected,
                              const std::string &part) {
    if (error == expected && job.message().find(part) != std::string::npos)
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << "error " << error << ": " << job.message();
}

testing::AssertionResult same(const Results &actual, const Results &expected) {
    for (const auto &[name, bytes] : expected) {
        if (!actual.count(name) || actual.at(name) != bytes)
            return testing::AssertionFailure() << name << " differs";
    }
    return testing::AssertionResult(!expected.empty());
}
