#include "reference_optimiser.h"

#include "gaussian.h"

namespace {

// A direction moves all the elements that are one parameter, and keeps the weights' sum.
std::vector<Mixture> directions_of(const Mixture &shape) {
    const int k = shape.k, d = shape.d, size = shape.spread_size();
    const Mixture still = {shape.covariance, k, d, Numbers(k), Numbers(k * d), Numbers(k * size)};
    std::vector<Mixture> directions;
    for (int j = 1; j < k; j++) {
        Numbers &weight = directions.emplace_back(still).weight;
        weight[j] = 1;
        weight[0] = -1;
    }
    for (int e = 0; e < k * d; e++)
        directions.emplace_back(still).mean[e] = 1;
    const bool tied = shape.covariance == Tied;
    for (int e = 0; e < (tied ? size : k * size); e++) {
        const int own = e % size,
                  mirror = is_matrix(shape.covariance) ? own % d * d + own / d : own;
        if (mirror > own)
            continue;
        Numbers &spread = directions.emplace_back(still).spread;
        for (int first = e - own; first < (tied ? k * size : e + 1); first += size)
            spread[first + own] = spread[first + mirror] = 1;
    }
    return directions;
}

Numbers plus(Numbers x, double times, const Numbers &step) {
    for (size_t e = 0; e < x.size(); e++)
        x[e] += times * step[e];
    return x;
}

Numbers product(const std::vector<Numbers> &matrix, const Numbers &vector) {
    Numbers image(matrix.size());
    for (size_t e = 0; e < image.size(); e++)
        image[e] = dot(matrix[e], vector);
    return image;
}

Numbers climb(const std::function<double(const Numbers &)> &height, size_t count) {
    std::vector<Numbers> axes(count, Numbers(count));
    for (size_t e = 0; e < count; e++)
        axes[e][e] = 1;
    const auto slopes_at = [&](const Numbers &x) {
        Numbers slopes(count);
        for (size_t e = 0; e < count; e++)
            slopes[e] = (height(plus(x, 1e-5, axes[e])) - height(plus(x, -1e-5, axes[e]))) / 2e-5;
        return slopes;
    };
    std::vector<Numbers> inverse = axes;
    Numbers x(count), slopes = slopes_at(x);
    for (int turn = 0; turn < 500 && dot(slopes, slopes) > 1e-16; turn++) {
        const Numbers ahead = product(inverse, slopes);
        const double here = height(x);
        double length = 1;
        while (length > 1e-9 && !(height(plus(x, length, ahead)) > here))
            length /= 2;
        if (length <= 1e-9)
            break;
        const Numbers step = plus(Numbers(count), length, ahead), before = slopes;
        x = plus(x, 1, step);
        slopes = slopes_at(x);
        const Numbers fall = plus(before, -1, slopes), image = product(inverse, fall);
        const double bend = dot(step, fall), gain = (bend + dot(fall, image)) / bend;
        for (size_t e = 0; e < count && bend > 0; e++)
            inverse[e] = plus(plus(inverse[e], (gain * step[e] - image[e]) / bend, step),
                              -step[e] / bend, image);
    }
    return x;
}

} // namespace

Mixture reference::maximise(const std::function<double(const Mixture &)> &objective,
                            const Mixture &start) {
    const std::vector<Mixture> directions = directions_of(start);
    const auto mixture_at = [&](const Numbers &x) {
        Mixture moved = start;
        for (size_t e = 0; e < x.size(); e++) {
            moved.weight = plus(moved.weight, x[e], directions[e].weight);
            moved.mean = plus(moved.mean, x[e], directions[e].mean);
            moved.spread = plus(moved.spread, x[e], directions[e].spread);
        }
        return moved;
    };
    return mixture_at(
        climb([&](const Numbers &x) { return objective(mixture_at(x)); }, directions.size()));
}
