/* Complex numbers in lanes, and points on the unit circle. For float64 only. */
#ifndef EMFIT_MATH_PHASOR_H
#define EMFIT_MATH_PHASOR_H

#include <stddef.h>

#define FULL_TURN 6.283185307179586477

typedef struct {
    double re, im;
} complex_number;

typedef struct {
    lanes re, im;
} phasor;

/* Complex numbers in memory, with the imaginary parts `stride` after the real ones. A matrix has
 * one such column after another. */
typedef struct {
    real *re;
    ptrdiff_t stride;
} complex_column;

TEAM_INLINE complex_column column_after(complex_column first, int count) {
    const complex_column column = {first.re + 2 * first.stride * count, first.stride};
    return column;
}

TEAM_INLINE complex_number number_at(complex_column column, int i) {
    const complex_number number = {column.re[i], column.re[column.stride + i]};
    return number;
}

TEAM_INLINE void set_number(complex_column column, int i, complex_number number) {
    column.re[i] = number.re;
    column.re[column.stride + i] = number.im;
}

TEAM_INLINE phasor phasor_of(double re, double im) {
    const phasor value = {lanes_of(re), lanes_of(im)};
    return value;
}

/* The column's number at i, in every lane. */
TEAM_INLINE phasor phasor_spread(complex_column column, int i) {
    return phasor_of(column.re[i], column.re[column.stride + i]);
}

TEAM_INLINE phasor phasor_load(complex_column column, int i) {
    const phasor value = {lanes_load(column.re + i), lanes_load(column.re + column.stride + i)};
    return value;
}

TEAM_INLINE void phasor_store(complex_column column, int i, phasor value) {
    lanes_store(column.re + i, value.re);
    lanes_store(column.re + column.stride + i, value.im);
}

TEAM_INLINE phasor conjugate(phasor a) {
    a.im = -a.im;
    return a;
}

TEAM_INLINE phasor phasor_scaled(phasor a, lanes factor) {
    const phasor product = {a.re * factor, a.im * factor};
    return product;
}

TEAM_INLINE phasor phasor_times(phasor a, phasor b) {
    const phasor product = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    return product;
}

/* base + a b */
TEAM_INLINE phasor plus_product(phasor base, phasor a, phasor b) {
    const phasor sum = {base.re + a.re * b.re - a.im * b.im, base.im + a.re * b.im + a.im * b.re};
    return sum;
}

TEAM_INLINE phasor plus_scaled(phasor base, phasor a, lanes factor) {
    const phasor sum = {base.re + a.re * factor, base.im + a.im * factor};
    return sum;
}

TEAM_INLINE lanes phasor_power(phasor a) {
    return a.re * a.re + a.im * a.im;
}

TEAM_INLINE complex_number phasor_sum(phasor a) {
    const complex_number sum = {lanes_sum(a.re), lanes_sum(a.im)};
    return sum;
}

/* exp(2 pi j turns), to 1e-15, for fewer than 2^51 turns. Whole turns drop out exactly, which
 * leaves Taylor's series for the half angle. A library's sine and cosine would each reduce their
 * argument the long way, which on a GPU needs local memory. */
TEAM_INLINE phasor phasor_at(lanes turns) {
    const real rounder = 6755399441055744.0;
    const lanes half = (turns - ((turns + rounder) - rounder)) * (FULL_TURN / 2);
    const lanes square = half * half;
    /* The terms in half^20 and half^21 come first. */
    double even = 1 / 2432902008176640000.0;
    lanes cosine = lanes_of(even), sine = lanes_of(even / 21);
    UNROLLED_FOR (term, 10) {
        const int power = 18 - 2 * term;
        even *= -(power + 1) * (power + 2);
        cosine = cosine * square + (power ? even : 1);
        sine = sine * square + (power ? even / (power + 1) : 1);
    }
    sine *= half;
    const phasor point = {(cosine - sine) * (cosine + sine), 2 * sine * cosine};
    return point;
}

#endif
