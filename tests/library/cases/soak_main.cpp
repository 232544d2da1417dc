// soak [PROBLEMS [FIRST_SEED [DEVICE]]]: `make soak`. A round with a fault, a crash or a hang is
// named by its seed, and `soak 1 SEED` repeats it.
#include "soak.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <unistd.h>

namespace {

constexpr int most_problems_a_round = 500, most_seconds_a_round = 60;

std::array<char, 200> how_to_repeat;

void report_signal(int signal) {
    const char *what = signal == SIGALRM ? "A hang. " : "A crash. ";
    for (const char *text : {what, static_cast<const char *>(how_to_repeat.data())})
        if (write(STDERR_FILENO, text, strlen(text)) < 0)
            break;
    _exit(1);
}

void print(const cases::Tally &tally) {
    printf("| Model |");
    for (int status = 0; status < EMFIT_CANCELLED; status++)
        printf(" %s |", emfit_status_name(status));
    printf("\n|---|---|---|---|---|---|\n");
    for (const auto &[kind, counts] : tally.statuses) {
        printf("| %s |", kind.c_str());
        for (const long long count : counts)
            printf(" %lld |", count);
        printf("\n");
    }
    printf("\n| Analysis | Problems |\n|---|---|\n");
    for (const auto &[analysis, count] : tally.analyses)
        printf("| %s | %lld |\n", analysis.c_str(), static_cast<long long>(count));
}

} // namespace

int main(int count, char **arguments) {
    const double problems = count > 1 ? atof(arguments[1]) : 1e7;
    unsigned long long seed = count > 2 ? strtoull(arguments[2], nullptr, 10) : 1;
    const char *device = count > 3 ? arguments[3] : "cpu";
    for (const int signal : {SIGALRM, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
        std::signal(signal, report_signal);

    cases::Tally tally;
    int faults = 0;
    do {
        snprintf(how_to_repeat.data(), how_to_repeat.size(), "To repeat: %.99s 1 %llu %.20s\n",
                 arguments[0], seed, device);
        alarm(most_seconds_a_round);
        const std::string fault = cases::soak_round(seed, device, most_problems_a_round, tally);
        if (!fault.empty()) {
            faults++;
            printf("%s\n%s\n", fault.c_str(), how_to_repeat.data());
            fflush(stdout);
        }
        seed++;
    } while (problems > 1 && static_cast<double>(tally.problems) < problems);
    print(tally);
    printf(
        "\n%lld problems in %.0f CPU-seconds; %lld calls refused for their arguments; %d faults\n",
        static_cast<long long>(tally.problems), static_cast<double>(clock()) / CLOCKS_PER_SEC,
        static_cast<long long>(tally.refused_calls), faults);
    return faults > 0;
}
