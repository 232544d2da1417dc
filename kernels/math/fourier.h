/* Discrete Fourier transforms inside a team, where no library can be called.
 *
 * With L lanes and a size G = L M, the transform at l + L q is
 *
 *   sum over m < M of  exp(-2 pi j m q / M) exp(-2 pi j m l / G) z_m(l),
 *   z_m(l) = sum over p of  x_(m + M p) exp(-2 pi j p l / L).
 *
 * So each lane folds the input for itself and then makes a transform of size M of its own. Lanes
 * exchange nothing, and the zeros that pad the input cost nothing in the fold. */
#ifndef EMFIT_MATH_FOURIER_H
#define EMFIT_MATH_FOURIER_H

#include "kernels/job.h"
#include "kernels/math/phasor.h"

typedef struct {
    real *memory; /* fourier_reals of it */
    int size;     /* a power of 2, and at least MOST_LANES */
} fourier_plan;

TEAM_INLINE ptrdiff_t fourier_reals(int size) {
    return 4 * (ptrdiff_t)size + size / 2 + 5 * MOST_LANES + size / 2 % MOST_LANES;
}

/* The result's vector q is the column q after this one, and the twiddles lie in the same way. */
TEAM_INLINE complex_column fourier_vectors(fourier_plan plan) {
    const complex_column first = {plan.memory, TEAM_LANES};
    return first;
}

TEAM_INLINE complex_column fourier_twiddles(fourier_plan plan) {
    return column_after(fourier_vectors(plan), plan.size / TEAM_LANES);
}

/* Each lane's exp(-2 pi j l / L). */
TEAM_INLINE complex_column fourier_folds(fourier_plan plan) {
    return column_after(fourier_twiddles(plan), plan.size / TEAM_LANES);
}

/* exp(-2 pi j q / M), for q under M / 2. */
TEAM_INLINE complex_column fourier_roots(fourier_plan plan) {
    const complex_column roots = {fourier_folds(plan).re + 2 * TEAM_LANES,
                                  max_int(plan.size / TEAM_LANES / 2, TEAM_LANES)};
    return roots;
}

/* The lanes from g on, which is a multiple of TEAM_LANES. */
TEAM_INLINE phasor fourier_lanes(fourier_plan plan, int g) {
    return phasor_load(column_after(fourier_vectors(plan), g / TEAM_LANES), 0);
}

TEAM_INLINE complex_number fourier_number(fourier_plan plan, unsigned g) {
    return number_at(column_after(fourier_vectors(plan), (int)(g / TEAM_LANES)),
                     (int)(g % TEAM_LANES));
}

/* The m whose folded input goes to that place: its bits in reverse. */
TEAM_INLINE int input_for_place(int place, int vectors) {
    uint32_t bits = place;
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    bits = (bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f);
    bits = (bits & 0x00ff00ff) << 8 | (bits >> 8 & 0x00ff00ff);
    return (int)((uint64_t)(bits << 16 | bits >> 16) * vectors >> 32);
}

TEAM_FUNCTION void fourier_prepare(fourier_plan plan) {
    const int vectors = plan.size / TEAM_LANES;
    TEAM_FOR (lane, TEAM_LANES)
        plan.memory[lane] = lane;
    const lanes lane = lanes_load(plan.memory);
    const double step = -1.0 / plan.size;
    phasor_store(fourier_folds(plan), 0, phasor_at(lane * (step * vectors)));
    TEAM_ROLLED
    for (int place = 0; place < vectors; place++)
        phasor_store(column_after(fourier_twiddles(plan), place), 0,
                     phasor_at(lane * (step * input_for_place(place, vectors))));
    TEAM_ROLLED
    LANES_FOR (q, vectors / 2)
        phasor_store(fourier_roots(plan), q, phasor_at((lane + (real)q) * (step * TEAM_LANES)));
    team_sync();
}

/* a, b = a + root b, a - root b */
TEAM_INLINE void butterfly(phasor *a, phasor *b, phasor root) {
    const phasor sum = plus_product(*a, root, *b);
    b->re = 2 * a->re - sum.re;
    b->im = 2 * a->im - sum.im;
    *a = sum;
}

TEAM_INLINE void add_and_subtract(phasor *a, phasor *b) {
    const phasor sum = {a->re + b->re, a->im + b->im}, difference = {a->re - b->re, a->im - b->im};
    *a = sum;
    *b = difference;
}

/* Times -j. */
TEAM_INLINE phasor quarter_on(phasor a) {
    const phasor turned = {a.im, -a.re};
    return turned;
}

TEAM_INLINE phasor fold_input(fourier_plan plan, complex_column input, int count, int m,
                              int place) {
    const int vectors = plan.size / TEAM_LANES;
    if (m >= count)
        return phasor_of(0, 0);
    const phasor turn = phasor_load(fourier_folds(plan), 0);
    int n = m + ((count - 1 - m) & -vectors);
    phasor sum = phasor_spread(input, n);
    TEAM_ROLLED
    for (n -= vectors; n >= 0; n -= vectors)
        sum = plus_product(phasor_spread(input, n), sum, turn);
    return phasor_times(sum, phasor_load(column_after(fourier_twiddles(plan), place), 0));
}

/* Fills the places from `first` to `end` with transforms of `span` vectors, which is 1, 2 or 4. */
TEAM_INLINE void fold_places(fourier_plan plan, complex_column input, int count, int first, int end,
                             int span) {
    const int vectors = plan.size / TEAM_LANES;
    TEAM_ROLLED
    for (int place = first; place < end; place += span) {
        const int m = input_for_place(place, vectors);
        phasor z[4];
        UNROLLED_FOR (i, span)
            z[i] = fold_input(plan, input, count, m + i % 2 * (vectors / 2) + i / 2 * (vectors / 4),
                              place + i);
        UNROLLED_FOR (i, span / 2)
            add_and_subtract(&z[2 * i], &z[2 * i + 1]);
        if (span == 4) {
            z[3] = quarter_on(z[3]);
            add_and_subtract(&z[0], &z[2]);
            add_and_subtract(&z[1], &z[3]);
        }
        UNROLLED_FOR (i, span)
            phasor_store(column_after(fourier_vectors(plan), place + i), 0, z[i]);
    }
}

/* Joins transforms of `span` vectors, four at a time. */
TEAM_INLINE void join_fours(fourier_plan plan, int first, int end, int span) {
    const int root_step = plan.size / TEAM_LANES / (4 * span);
    const complex_column all = fourier_vectors(plan), roots = fourier_roots(plan);
    TEAM_ROLLED
    for (; first < end; first += 4 * span) {
        TEAM_ROLLED
        for (int q = 0; q < span; q++) {
            const phasor inner = phasor_spread(roots, 2 * q * root_step);
            const phasor outer = phasor_spread(roots, q * root_step);
            phasor z[4];
            UNROLLED_FOR (i, 4)
                z[i] = phasor_load(column_after(all, first + q + i * span), 0);
            butterfly(&z[0], &z[1], inner);
            butterfly(&z[2], &z[3], inner);
            butterfly(&z[0], &z[2], outer);
            butterfly(&z[1], &z[3], quarter_on(outer));
            UNROLLED_FOR (i, 4)
                phasor_store(column_after(all, first + q + i * span), 0, z[i]);
        }
    }
}

/* Of `count` numbers, and zeros after them. Transforms are joined as soon as four are ready, while
 * they are in the cache. */
TEAM_FUNCTION void fourier_transform(fourier_plan plan, complex_column input, int count) {
    const int vectors = plan.size / TEAM_LANES, powers_of_4 = 0x55555555;
    const int first_span = vectors == 1 ? 1 : vectors & powers_of_4 ? 4 : 2;
    const int block = min_int(vectors, 16 * first_span);
    team_sync();
    TEAM_ROLLED
    for (int end = block; end <= vectors; end += block) {
        if (first_span == 4)
            fold_places(plan, input, count, end - block, end, 4);
        else if (first_span == 2)
            fold_places(plan, input, count, end - block, end, 2);
        else
            fold_places(plan, input, count, 0, 1, 1);
        TEAM_ROLLED
        for (int span = first_span; (end & (4 * span - 1)) == 0; span *= 4)
            join_fours(plan, end - max_int(block, 4 * span), end, span);
    }
    team_sync();
}

/* A unitary transform of any length N, by Bluestein's convolution: with c_m = exp(-pi j m^2 / N),
 * the sum at k is c_k times the sum over m of x_m c_m conj(c_(k - m)). */
typedef struct {
    fourier_plan plan; /* of a size of 2 N or more, and then five times that size in reals */
    int length;
} chirp_plan;

enum { CHIRP_FILTER, CHIRP_WORK, CHIRP_ITSELF };

TEAM_INLINE complex_column chirp_column(chirp_plan chirp, int which) {
    const ptrdiff_t size = chirp.plan.size;
    const complex_column column = {
        chirp.plan.memory + fourier_reals(chirp.plan.size) + 2 * size * which,
        which == CHIRP_ITSELF ? max_int(chirp.plan.size / 2, MOST_LANES) : size};
    return column;
}

TEAM_FUNCTION void chirp_prepare(chirp_plan chirp) {
    const complex_column own = chirp_column(chirp, CHIRP_ITSELF);
    const complex_column work = chirp_column(chirp, CHIRP_WORK);
    const int length = chirp.length, size = chirp.plan.size;
    const double period = 2.0 * length, rounder = 6755399441055744.0;
    fourier_prepare(chirp.plan);
    TEAM_FOR (m, (int)own.stride)
        own.re[m] = m;
    LANES_FOR (m, length) {
        const lanes square = lanes_load(own.re + m) * lanes_load(own.re + m);
        const lanes wholes = (square / period + rounder) - rounder;
        phasor_store(own, m, phasor_at((wholes * period - square) / period));
    }
    team_sync();
    TEAM_FOR (m, size) {
        const int distance = min_int(m, size - m);
        const complex_number none = {0, 0}, c = distance < length ? number_at(own, distance) : none;
        const complex_number mirrored = {c.re, -c.im};
        set_number(work, m, mirrored);
    }
    fourier_transform(chirp.plan, work, size);
    const lanes shrink = lanes_of(1 / (size * sqrt((double)length)));
    LANES_FOR (g, size)
        phasor_store(chirp_column(chirp, CHIRP_FILTER), g,
                     phasor_scaled(fourier_lanes(chirp.plan, g), shrink));
    team_sync();
}

/* In place. Forwards, row n gets the frequency (middle - n) / N; the inverse takes such rows. */
TEAM_FUNCTION void chirp_transform(chirp_plan chirp, complex_column values, int middle,
                                   bool inverse) {
    const complex_column own = chirp_column(chirp, CHIRP_ITSELF);
    const complex_column work = chirp_column(chirp, CHIRP_WORK);
    const int length = chirp.length, size = chirp.plan.size;
    team_sync();
    TEAM_FOR (m, length) {
        const int n = inverse ? middle + m : m;
        const complex_number x = number_at(values, n < length ? n : n - length),
                             c = number_at(own, m);
        const complex_number product = {x.re * c.re - x.im * c.im, x.re * c.im + x.im * c.re};
        set_number(work, m, product);
    }
    TEAM_ROLLED
    for (int round = 0; round < 2; round++) {
        fourier_transform(chirp.plan, work, round ? size : length);
        LANES_FOR (g, round ? 0 : size)
            phasor_store(work, g,
                         phasor_times(fourier_lanes(chirp.plan, g),
                                      phasor_load(chirp_column(chirp, CHIRP_FILTER), g)));
    }
    /* Two transforms reverse the order. */
    TEAM_FOR (n, length) {
        const int k = inverse ? n : n <= middle ? middle - n : middle - n + length;
        const complex_number x = fourier_number(chirp.plan, -k & (size - 1)), c = number_at(own, k);
        const complex_number product = {x.re * c.re - x.im * c.im, x.re * c.im + x.im * c.re};
        set_number(values, n, product);
    }
    team_sync();
}

#endif
