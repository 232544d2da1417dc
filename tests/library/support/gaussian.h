// One component of a mixture, by way of the Cholesky factor L of its covariance.
#pragma once

#include "mixture.h"

// What a component makes of a point, given the values of it that are not NaN.
struct Completion {
    double log_density; // only if something was missing
    Numbers point;
    Numbers covariance; // d x d; empty when nothing was missing
};

class Gaussian {
  public:
    Gaussian(const Mixture &mixture, int component);

    // False when the covariance is not positive definite.
    bool exists() const;
    double log_density(const double *point);
    Completion complete(const double *point) const;
    // v becomes inverse(L) v.
    void whiten(Numbers &v) const;
    // z becomes mean + L z.
    void colour(Numbers &z) const;

  private:
    int d;
    Numbers mean;
    Numbers spread;   // d x d, or its diagonal
    Numbers diagonal; // of L
    Numbers lower;    // d x d; empty when the covariance is diagonal
    Numbers scratch;
    double log_constant;
};

double dot(const Numbers &left, const Numbers &right);
