// Emission scans, and a plain reference of their objective and updates.
#pragma once

#include "mixture.h"
#include "random.h"

// What a batch of frames shares.
struct Scanner {
    int bins, height, width;
    Numbers system; // bins x pixels
    Numbers background;
    double penalty = 0;
    Numbers blank = {}, transmission_background = {}; // empty unless the survival is estimated

    int pixels() const {
        return height * width;
    }
    double &at(int bin, int pixel) {
        return system[bin * pixels() + pixel];
    }
    double at(int bin, int pixel) const {
        return system[bin * pixels() + pixel];
    }
};

struct Image {
    Numbers intensity, survival = {};
};

// That share of the entries is above 0. The background is about `background` in each bin.
Scanner random_scanner(Random &random, int bins, int height, int width, double density,
                       double background, double penalty, bool joint = false);
// From an image that is half empty. A joint scan's second column is the transmission.
Data random_frame(Random &random, const Scanner &scanner);

namespace reference {

enum class Cycle { Em, SageOnBackground, SageOnAll };

Numbers emission_means(const Scanner &scanner, const Image &image);
double loglik(const Scanner &scanner, const Data &frame, const Image &image);
double objective(const Scanner &scanner, const Data &frame, const Image &image);
Image update(const Scanner &scanner, const Data &frame, Image image, Cycle cycle);
// By bisection on one derivative after another, until nothing moves.
Image optimum(const Scanner &scanner, const Data &frame);
// The largest derivative that the bounds do not excuse.
double kkt_violation(const Scanner &scanner, const Data &frame, const Image &image);

} // namespace reference
