#include "tomography_reference.h"

#include "poisson_reference.h"

#include <algorithm>
#include <cmath>

namespace {

double draw_poisson(Random &random, double mean) {
    int count = 0;
    for (double time = -std::log(random.uniform()); time < mean; count++)
        time -= std::log(random.uniform());
    return count;
}

double survival_at(const Image &image, int bin) {
    return image.survival.empty() ? 1 : image.survival[bin];
}

double projection(const Scanner &scanner, const Image &image, int bin) {
    double sum = 0;
    for (int pixel = 0; pixel < scanner.pixels(); pixel++)
        sum += scanner.at(bin, pixel) * image.intensity[pixel];
    return sum;
}

double transmission_mean(const Scanner &scanner, double survival, int bin) {
    return scanner.blank[bin] * survival + scanner.transmission_background[bin];
}

double ratio(double count, double mean) {
    return count > 0 ? count / mean : 0;
}

double closeness(const Scanner &scanner, int pixel, int other) {
    const int down = std::abs(pixel / scanner.width - other / scanner.width);
    const int across = std::abs(pixel % scanner.width - other % scanner.width);
    return std::max(down, across) == 1 ? 1 / std::hypot(down, across) : 0;
}

// The sums that methods for this model call a, e, W and S.
struct PixelSums {
    double a = 0, e = 0, w = 0, s = 0;
};

PixelSums sums_for(const Scanner &scanner, const Data &frame, const Image &image,
                   const Numbers &means, int pixel) {
    PixelSums sums;
    for (int bin = 0; bin < scanner.bins; bin++) {
        const double entry = survival_at(image, bin) * scanner.at(bin, pixel);
        sums.a += entry;
        sums.e += entry > 0 ? entry * ratio(frame.at(bin, 0), means[bin]) : 0;
    }
    for (int other = 0; other < scanner.pixels(); other++) {
        sums.w += closeness(scanner, pixel, other);
        sums.s += closeness(scanner, pixel, other) * image.intensity[other];
    }
    return sums;
}

// The objective's derivative by one pixel, as a function of that pixel.
auto slope_by_pixel(const Scanner &scanner, const Data &frame, const Image &image, int pixel) {
    Image others = image;
    others.intensity[pixel] = 0;
    const Numbers means = reference::emission_means(scanner, others);
    const PixelSums sums = sums_for(scanner, frame, others, means, pixel);
    return [&scanner, &frame, others, means, sums, pixel](double value) {
        double slope = scanner.penalty * (sums.s - sums.w * value) - sums.a;
        for (int bin = 0; bin < scanner.bins; bin++) {
            const double entry = survival_at(others, bin) * scanner.at(bin, pixel);
            slope += entry > 0 ? entry * ratio(frame.at(bin, 0), means[bin] + entry * value) : 0;
        }
        return slope;
    };
}

auto slope_by_survival(const Scanner &scanner, const Data &frame, const Image &image, int bin) {
    return [&scanner, &frame, bin, emitted = projection(scanner, image, bin)](double value) {
        return emitted * (ratio(frame.at(bin, 0), value * emitted + scanner.background[bin]) - 1) +
               scanner.blank[bin] *
                   (ratio(frame.at(bin, 1), transmission_mean(scanner, value, bin)) - 1);
    };
}

// Moves the value to where a falling slope crosses 0, within [0, high]. Returns how far.
template <typename Slope>
double bisect(const Slope &slope, double high, double &value) {
    double low = 0;
    for (int step = 0; step < 56; step++)
        (slope((low + high) / 2) > 0 ? low : high) = (low + high) / 2;
    const double moved = std::abs(low - value);
    value = low;
    return moved;
}

} // namespace

Scanner random_scanner(Random &random, int bins, int height, int width, double density,
                       double background, double penalty, bool joint) {
    Scanner scanner{bins, height, width, {}, {}, penalty};
    for (int i = 0; i < bins * scanner.pixels(); i++)
        scanner.system.push_back(random.uniform() < density ? random.uniform(0.05, 1) : 0);
    for (int bin = 0; bin < bins; bin++) {
        scanner.background.push_back(background * random.uniform(0.5, 1.5));
        if (joint) {
            scanner.blank.push_back(random.uniform(30, 60));
            scanner.transmission_background.push_back(random.uniform(0, 2));
        }
    }
    return scanner;
}

Data random_frame(Random &random, const Scanner &scanner) {
    Image image;
    for (int pixel = 0; pixel < scanner.pixels(); pixel++)
        image.intensity.push_back(std::max(0.0, random.uniform(-10, 10)));
    for (size_t bin = 0; bin < scanner.blank.size(); bin++)
        image.survival.push_back(std::min(1.0, random.uniform(0.3, 1.3)));
    const Numbers means = reference::emission_means(scanner, image);
    Data frame{{}, scanner.blank.empty() ? 1 : 2};
    for (int bin = 0; bin < scanner.bins; bin++) {
        frame.values.push_back(draw_poisson(random, means[bin]));
        if (frame.d == 2)
            frame.values.push_back(
                draw_poisson(random, transmission_mean(scanner, image.survival[bin], bin)));
    }
    return frame;
}

namespace reference {

Numbers emission_means(const Scanner &scanner, const Image &image) {
    Numbers means = scanner.background;
    for (int bin = 0; bin < scanner.bins; bin++)
        means[bin] += survival_at(image, bin) * projection(scanner, image, bin);
    return means;
}

double loglik(const Scanner &scanner, const Data &frame, const Image &image) {
    const Numbers means = emission_means(scanner, image);
    double sum = 0;
    for (int bin = 0; bin < scanner.bins; bin++) {
        sum += log_poisson(frame.at(bin, 0), means[bin]);
        if (frame.d == 2)
            sum +=
                log_poisson(frame.at(bin, 1), transmission_mean(scanner, image.survival[bin], bin));
    }
    return sum;
}

double objective(const Scanner &scanner, const Data &frame, const Image &image) {
    double roughness = 0;
    for (int pixel = 0; pixel < scanner.pixels(); pixel++)
        for (int other = 0; other < pixel; other++)
            roughness += closeness(scanner, pixel, other) *
                         std::pow(image.intensity[pixel] - image.intensity[other], 2);
    return loglik(scanner, frame, image) - scanner.penalty / 2 * roughness;
}

Image update(const Scanner &scanner, const Data &frame, Image image, Cycle cycle) {
    const Image before = image;
    const double beta = scanner.penalty;
    for (int pixel = 0; pixel < scanner.pixels(); pixel++) {
        const Image &seen = cycle == Cycle::Em ? before : image;
        const Numbers means = emission_means(scanner, seen);
        const auto [a, e, w, s] = sums_for(scanner, frame, seen, means, pixel);
        const double old = seen.intensity[pixel];
        double z = cycle == Cycle::Em || e == 0 ? 0 : INFINITY;
        for (int bin = 0; bin < scanner.bins; bin++) {
            const double entry = survival_at(seen, bin) * scanner.at(bin, pixel);
            if (entry > 0 && cycle == Cycle::SageOnBackground)
                z = std::min(z, scanner.background[bin] / entry);
            if (entry > 0 && cycle == Cycle::SageOnAll && frame.at(bin, 0) > 0)
                z = std::min(z, std::max(0.0, means[bin] / entry - old));
        }
        const double p = (cycle == Cycle::Em ? 2 : 1) * beta * w;
        const double b = (a - beta * (s + w * (cycle == Cycle::Em ? old : z))) / 2;
        const double c = e * (old + z), d = std::sqrt(b * b + p * c);
        image.intensity[pixel] = std::max(0.0, (b > 0 ? c / (b + d) : (d - b) / p) - z);
    }
    for (int bin = 0; bin < scanner.bins && frame.d == 2; bin++) {
        double &survival = image.survival[bin];
        const double sent = projection(scanner, image, bin) + scanner.blank[bin];
        const double slope = slope_by_survival(scanner, frame, image, bin)(survival);
        survival = std::min(1.0, survival * (1 + slope / sent));
    }
    return image;
}

Image optimum(const Scanner &scanner, const Data &frame) {
    Image image{Numbers(scanner.pixels(), 1), Numbers(scanner.blank.size(), 0.5)};
    for (double moved = 1; moved > 1e-9;) {
        moved = 0;
        for (int pixel = 0; pixel < scanner.pixels(); pixel++)
            moved +=
                bisect(slope_by_pixel(scanner, frame, image, pixel), 256, image.intensity[pixel]);
        for (int bin = 0; bin < scanner.bins && frame.d == 2; bin++)
            moved += bisect(slope_by_survival(scanner, frame, image, bin), 1, image.survival[bin]);
    }
    return image;
}

double kkt_violation(const Scanner &scanner, const Data &frame, const Image &image) {
    double worst = 0;
    for (int pixel = 0; pixel < scanner.pixels(); pixel++) {
        const double value = image.intensity[pixel];
        const double slope = slope_by_pixel(scanner, frame, image, pixel)(value);
        worst = std::max({worst, slope, value > 0 ? -slope : 0});
    }
    for (int bin = 0; bin < scanner.bins && frame.d == 2; bin++) {
        const double value = image.survival[bin];
        const double slope = slope_by_survival(scanner, frame, image, bin)(value);
        worst = std::max({worst, value < 1 ? slope : 0, -value * slope});
    }
    return worst;
}

} // namespace reference
