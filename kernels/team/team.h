/* A team fits one problem. cpu.h and cuda.h each define its primitives and then include this file.
 *
 * Work on observations uses `lanes`: TEAM_LANES of them side by side, with the usual operators.
 * Comparing gives a `lane_mask`. A lane reads back its own stores without a barrier.
 *   lanes_of, lanes_at, lanes_load, lanes_store, lanes_select, lanes_max, lanes_exp, lanes_log
 *   lanes_sqrt
 *   lanes_with(others, lane, value)       sets one of the lanes that this thread holds
 *   lanes_get(value, lane)                one lane's number, within TEAM_FOR (lane, TEAM_LANES)
 *   lanes_any(mask)                       whether it holds in a lane of this thread
 *   lanes_sum(value)                      the sum over the team's lanes; all get the same result
 *   team_add_each(totals, values, count)  totals[i] += the sum over lanes of values[i]; count <= 4
 *
 * Other work is shared among the team's TEAM_THREADS threads with TEAM_FOR. Outside such a loop all
 * threads take the same branches.
 *   team_sum, team_max, team_max_int      combine one value per thread; all get the same result
 *   team_count_up(counter)                one atomic increment for the team; returns the old value
 *   team_prefetch(address)                a hint that it will be read; any address will do
 *   team_here(value)                      the same int or pointer; nothing uses it any earlier
 *   team_sync()                           orders memory between threads. Nothing else does
 *
 * A function that writes memory which other threads will read ends with team_sync(). One that most
 * fits never call is TEAM_SELDOM, which keeps it out of their loops.
 *
 * Observations come in tiles of TILE_POINTS, a column per feature, TILE_STRIDE apart. A tile's
 * count is a multiple of TEAM_ROW_GROUP * TEAM_LANES. Where lanes run across problems instead, a
 * team takes PANEL_GROUP of them, which is a multiple of TEAM_LANES.
 */
#ifndef EMFIT_TEAM_TEAM_H
#define EMFIT_TEAM_TEAM_H

/* A loop's variable cannot be declared in parentheses. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TEAM_FOR(i, count) TEAM_ROLLED for (int i = team_rank(); i < (count); i += TEAM_THREADS)
#define LANES_FOR(i, count) for (int i = 0; i < (count); i += TEAM_LANES)
/* For a count that is constant once inlined, so that arrays indexed by `i` stay in registers. */
#define UNROLLED_FOR(i, count) TEAM_UNROLL for (int i = 0, i##_end = (count); i < i##_end; i++)
/* For a short loop, which on the GPU it would only cost registers to unroll. */
#define ROLLED_FOR(i, count) TEAM_ROLLED for (int i = 0; i < (count); i++)
// NOLINTEND(bugprone-macro-parentheses)

/* C11 has no empty initialiser, and C++ warns of a short one. */
// clang-format off
#ifdef __cplusplus
#define ALL_ZEROS {}
#else
#define ALL_ZEROS {0}
#endif
// clang-format on

TEAM_INLINE bool team_leads(void) {
    return team_rank() == 0;
}

TEAM_INLINE void team_add(double *total, lanes value) {
    team_add_each(total, &value, 1);
}

TEAM_INLINE bool team_any(bool mine) {
    return team_max_int(mine) != 0;
}

TEAM_INLINE void team_copy(double *to, const double *from, int count) {
    TEAM_FOR (i, count)
        to[i] = from[i];
    team_sync();
}

TEAM_INLINE int min_int(int a, int b) {
    return a < b ? a : b;
}

TEAM_INLINE int max_int(int a, int b) {
    return a > b ? a : b;
}

/* Unlike fmin and fmax these compile to one instruction everywhere. */
TEAM_INLINE double min_double(double a, double b) {
    return a < b ? a : b;
}

TEAM_INLINE double max_double(double a, double b) {
    return a > b ? a : b;
}

TEAM_INLINE double largest_difference(const double *a, const double *b, int count) {
    double largest = 0;
    TEAM_FOR (i, count)
        largest = max_double(largest, fabs(a[i] - b[i]));
    return team_max(largest);
}

TEAM_INLINE bool is_finite(double value) {
    return fabs(value) <= DBL_MAX;
}

#endif
