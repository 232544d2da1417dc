#include "progress.h"

#include "output_file.h"
#include "ranks/ranks.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, USUAL_TERMINAL_WIDTH = 80 };
static const double DELAY_SECONDS = 0.25; /* a quick fit shows no bar */

/* A handler may run on any of the library's threads. */
static atomic_bool defers_signal, bar_shown;
static atomic_int cancelling_signal;

static struct {
    const char *label;
    size_t first, total;
    double started;
} bar;

static void write_to_stderr(const char *text) {
    const ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written; /* there is nowhere left to report a failure */
}

void progress_erase(void) {
    if (atomic_exchange(&bar_shown, false))
        write_to_stderr("\r\033[K");
}

/* Dying by the signal, not by exit, lets a shell loop stop too. */
static void die_by(int number) {
    output_discard_all();
    progress_erase();
    write_to_stderr("emfit: cancelled; no output file was changed\n");
    write_to_stderr(parting_note());
    ranks_abort(128 + number);
    signal(number, SIG_DFL);
    raise(number);
}

/* A second signal does not wait for the library. */
static void on_signal(int number) {
    if (!defers_signal || atomic_exchange(&cancelling_signal, number))
        die_by(number);
}

void handle_signals(void) {
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < LENGTH(stopping); i++) {
        struct sigaction inherited;
        sigaction(stopping[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(stopping[i], &action, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void outlast_signal(void) {
    defers_signal = true;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void progress_show(size_t done) {
    const double elapsed = seconds_now() - bar.started;
    if (!bar.label || !bar.total || elapsed <= DELAY_SECONDS)
        return;
    const double share = (double)done / (double)bar.total;
    char cells[BAR_WIDTH + 1] = "", timing[48], line[160];
    memset(cells, '.', BAR_WIDTH);
    memset(cells, '#', (size_t)(share * BAR_WIDTH));
    if (done > 0)
        snprintf(timing, sizeof timing, "%.0f s left", elapsed * (1 - share) / share);
    else
        snprintf(timing, sizeof timing, "%.0f s so far", elapsed);
    snprintf(line, sizeof line, "%s [%s] %3d%%  %zu/%zu  %s", bar.label, cells, (int)(100 * share),
             done, bar.total, timing);
    struct winsize terminal = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal);
    bar_shown = true;
    fprintf(stderr, "\r%.*s\033[K", (terminal.ws_col ? terminal.ws_col : USUAL_TERMINAL_WIDTH) - 1,
            line);
}

static int on_progress(void *user, int64_t done, int64_t problems) {
    (void)user;
    if (!bar.total)
        bar.total = (size_t)problems;
    progress_show(bar.first + (size_t)done);
    return cancelling_signal;
}

void progress_configure(const char *label, size_t total) {
    bar.label = isatty(STDERR_FILENO) ? label : NULL;
    bar.total = total;
    bar.started = seconds_now();
}

void progress_begin(emfit_context *context, size_t first_problem) {
    bar.first = first_problem;
    emfit_context_set_progress(context, on_progress, NULL);
    defers_signal = true;
}

void progress_end(void) {
    defers_signal = false;
    if (cancelling_signal)
        die_by(cancelling_signal);
    progress_erase();
}
