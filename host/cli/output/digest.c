#include "digest.h"

#include "progress.h"
#include "study_table.h"
#include "summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_POINTS = 30, SHOWN_GROUPS = 12, SHOWN_CHOICES = 10 };

typedef struct {
    const char *name;
    bool is_share;
    int decimals;
} figure;

static const figure figures[] = {{"converged", false, 0},
                                 {"iterations_mean", false, 2},
                                 {"saving", true, 1},
                                 {"reach_mean", false, 2},
                                 {"reach_saving", true, 1}};

/* NULL when there is no such number. */
static const char *show_figure(const emfit_table *summary, int64_t row, figure shown) {
    const double value = number_at(summary, row, number_column(summary, shown.name));
    if (isnan(value))
        return NULL;
    return lasting_text("%.*f%s", shown.decimals, shown.is_share ? 100 * value : value,
                        shown.is_share ? "%" : "");
}

static bool is_swept(const emfit_table *summary, int column) {
    return column != text_column(summary, "best_noise");
}

/* Appends a column to the lines, unless all its cells are NULL. The first cell is the heading. */
static void add_column(const char **lines, const char *const *cells, int count) {
    int width = 0, filled = 0;
    for (int i = 0; i < count; i++) {
        const int length = cells[i] ? (int)strlen(cells[i]) : 0;
        width = length > width ? length : width;
        filled += cells[i] != NULL;
    }
    for (int i = 0; filled > 1 && i < count; i++)
        lines[i] =
            lasting_text("%s  %*s", lines[i] ? lines[i] : "", width, cells[i] ? cells[i] : "-");
}

static bool ends_in(const char *name, const char *ending) {
    return strlen(name) > strlen(ending) &&
           strcmp(name + strlen(name) - strlen(ending), ending) == 0;
}

/* The lowest and the highest among the parameters, or NULL. */
static const char *show_coverage(const emfit_table *summary, int64_t row) {
    double low = NAN, high = NAN;
    for (int column = 0; column < summary->number_columns; column++) {
        if (!ends_in(summary->names[summary->text_columns + column], "_coverage"))
            continue;
        low = fmin(low, number_at(summary, row, column));
        high = fmax(high, number_at(summary, row, column));
    }
    return isnan(low)   ? NULL
           : low < high ? lasting_text("%.1f-%.1f%%", 100 * low, 100 * high)
                        : lasting_text("%.1f%%", 100 * low);
}

static void add_analyses(const emfit_table *summary, const char **lines, int points) {
    static const char prefix[] = "chosen_k_";
    const char *cells[SHOWN_POINTS + 1] = {"coverage"};
    for (int row = 0; row < points; row++)
        cells[row + 1] = show_coverage(summary, row);
    add_column(lines, cells, points + 1);
    const int replicates = number_column(summary, "replicates");
    for (int column = 0, shown = 0; column < summary->number_columns; column++) {
        const char *name = summary->names[summary->text_columns + column];
        if (strncmp(name, prefix, strlen(prefix)) != 0 || ++shown > SHOWN_CHOICES)
            continue;
        cells[0] = lasting_text("k=%s", name + strlen(prefix));
        for (int row = 0; row < points; row++) {
            const double share =
                number_at(summary, row, column) / number_at(summary, row, replicates);
            cells[row + 1] = isnan(share) ? NULL : lasting_text("%.1f%%", 100 * share);
        }
        add_column(lines, cells, points + 1);
    }
}

static void print_points(const emfit_table *summary) {
    const int points = summary->rows < SHOWN_POINTS ? (int)summary->rows : SHOWN_POINTS;
    const char *lines[SHOWN_POINTS + 1] = {0}, *cells[SHOWN_POINTS + 1];
    for (int column = 0; column < summary->text_columns; column++) {
        cells[0] = summary->names[column];
        for (int row = 0; row < points; row++)
            cells[row + 1] =
                is_swept(summary, column) ? excerpt(text_at(summary, row, column)) : NULL;
        add_column(lines, cells, points + 1);
    }
    for (size_t i = 0; i < LENGTH(figures); i++) {
        cells[0] = figures[i].name;
        for (int row = 0; row < points; row++)
            cells[row + 1] = show_figure(summary, row, figures[i]);
        add_column(lines, cells, points + 1);
    }
    add_analyses(summary, lines, points);
    for (int i = 0; i <= points; i++)
        fprintf(stderr, "%s\n", lines[i]);
    if (summary->rows > points)
        fprintf(stderr, "  and %" PRId64 " more in the table\n", summary->rows - points);
}

/* The point's swept options but for the noise, as "samples=50 k=2". */
static const char *group_of(const emfit_table *summary, int64_t row) {
    const char *text = "";
    for (int column = 0; column < summary->text_columns; column++)
        if (is_swept(summary, column) && column != text_column(summary, "noise"))
            text = lasting_text("%s%s%s=%s", text, *text ? " " : "", summary->names[column],
                                text_at(summary, row, column));
    return text;
}

static const char *verdict_at(const invocation *run, const emfit_table *summary, int64_t row,
                              const char *best) {
    if (strcmp(best, "none") == 0)
        return "No noise is best: no level reliably reaches the maximum sooner.";
    const char *swept = text_at(summary, row, text_column(summary, "accelerate"));
    if (strcmp(*swept ? swept : emfit_plan_get(run->plan, "accelerate"), "squarem") == 0)
        return lasting_text(
            "The best noise is %s: it reaches the maximum sooner than SQUAREM alone.", best);
    const char *shares[] = {"reach_saving", "reach_saving_lo", "reach_saving_hi"};
    for (size_t i = 0; i < LENGTH(shares); i++)
        shares[i] = show_figure(summary, row, (figure){shares[i], true, 1});
    return lasting_text("The best noise is %s: it reaches the maximum in %s fewer iterations than "
                        "plain EM (95%% interval %s to %s).",
                        best, shares[0], shares[1], shares[2]);
}

/* A group speaks through its best point or, when it has none, through its first. */
static void print_verdicts(const invocation *run, const emfit_table *summary) {
    const int noise = text_column(summary, "noise"),
              best_noise = text_column(summary, "best_noise");
    int groups = 0;
    for (int64_t row = 0; row < summary->rows; row++) {
        const char *best = text_at(summary, row, best_noise);
        const char *speaker = strcmp(best, "none") == 0 ? text_at(summary, 0, noise) : best;
        if (!*best || strcmp(text_at(summary, row, noise), speaker) != 0 || ++groups > SHOWN_GROUPS)
            continue;
        const char *group = group_of(summary, row);
        fprintf(stderr, "%s%s%s\n", group, *group ? ": " : "", verdict_at(run, summary, row, best));
    }
    if (groups > SHOWN_GROUPS)
        fprintf(stderr, "The column best_noise has the other %d.\n", groups - SHOWN_GROUPS);
}

static void print_failures(const invocation *run, const emfit_table *summary) {
    static const char *const advice[] = {
        [EMFIT_MAX_ITER] = "They count as they stood. Raise --max-iter or --tol.",
        [EMFIT_DEGENERATE] = "The means leave them out. Try more --samples or --restarts.",
        [EMFIT_BAD_INPUT] = "The means leave them out. Check --start, and try more --samples.",
        [EMFIT_FAILED] = "The means leave them out. Check the scale of --truth and --start."};
    bool any = false;
    for (int status = EMFIT_MAX_ITER; status <= EMFIT_FAILED; status++) {
        const int64_t count = sum_of_column(summary, emfit_status_name(status));
        if (count > 0)
            fprintf(stderr, "%" PRId64 " fit%s ended %s. %s\n", count, plural(count),
                    emfit_status_name(status), advice[status]);
        any |= count > 0;
    }
    const char *saved = run->given.own[OPTION_SAVE_REPLICATES];
    if (any)
        fprintf(stderr,
                "%s lists them by replicate. To look into replicate I, give\n"
                "--first I to emfit simulate and to emfit fit.\n",
                saved ? saved : "--save-replicates FILE");
}

void print_digest(const invocation *run, const emfit_table *summary) {
    const int64_t fits = sum_of_column(summary, "replicates");
    fprintf(stderr, "Studied %" PRId64 " point%s in %" PRId64 " fit%s (%s) on %s in %.3f s\n",
            summary->rows, plural(summary->rows), fits, plural(fits), describe_plan(run),
            emfit_plan_device(run->plan), seconds_now() - run->started);
    print_arrays(run);
    print_points(summary);
    print_verdicts(run, summary);
    print_failures(run, summary);
}
