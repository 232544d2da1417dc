#include "kernels/models/tomography/geometry.h"

#include <math.h>

int emfit_strips_per_view(image_shape image) {
    return (int)ceil(hypot(image.height, image.width));
}

view_direction emfit_view_direction(int view, int views) {
    const double angle = M_PI * view / views;
    return (view_direction){2 * view == views ? 0 : cos(angle), sin(angle)};
}

/* The area of a unit square beyond a line at that distance from its centre. The square's shadow is
 * a trapezoid: the shadow of its wider side, blurred by that of its narrower. */
static double area_beyond(double distance, double wide, double narrow) {
    const double to_corner = (wide + narrow) / 2 - distance;
    if (to_corner <= 0)
        return 0;
    return (to_corner < narrow ? to_corner * to_corner / (2 * narrow) : to_corner - narrow / 2) /
           wide;
}

int emfit_pixel_shadow(image_shape image, int strips, view_direction view, int pixel,
                       double areas[SHADOW_STRIPS]) {
    /* Where a corner lies on a strip's edge, rounding leaves a sliver. */
    const double sliver = 1e-12;
    const int row = pixel / image.width, column = pixel % image.width;
    const double x = column - (image.width - 1) / 2.0, y = (image.height - 1) / 2.0 - row;
    const double centre = x * view.cosine + y * view.sine + strips / 2.0;
    const double across = fabs(view.cosine), up = view.sine;
    const double wide = across > up ? across : up, narrow = across > up ? up : across;
    const int strip = (int)centre;
    const double below = area_beyond(centre - strip, wide, narrow);
    const double above = area_beyond(strip + 1 - centre, wide, narrow);
    areas[0] = below > sliver && strip > 0 ? below : 0;
    areas[2] = above > sliver && strip + 1 < strips ? above : 0;
    areas[1] = 1 - areas[0] - areas[2];
    return strip - 1;
}

/* In coordinates that run from -1 to 1 across the image. Later ones cover earlier ones. */
typedef struct {
    double x, y, half_width, half_height, value;
} ellipse;

static const ellipse head[] = {
    {0, 0, 0.78, 0.92, 2},       {0, -0.01, 0.66, 0.8, 1},    {-0.27, 0.15, 0.16, 0.32, 0.25},
    {0.27, 0.25, 0.18, 0.18, 4}, {0.2, -0.38, 0.25, 0.13, 2}, {-0.22, -0.48, 0.08, 0.08, 4},
};

static void paint(image_shape image, const ellipse *shape, double value, double *values) {
    for (int row = 0; row < image.height; row++) {
        const double y = (1 - (2 * row + 1.0) / image.height - shape->y) / shape->half_height;
        for (int column = 0; column < image.width; column++) {
            const double x = ((2 * column + 1.0) / image.width - 1 - shape->x) / shape->half_width;
            if (x * x + y * y <= 1)
                values[row * image.width + column] = value;
        }
    }
}

void emfit_phantom_intensity(image_shape image, double *values) {
    for (size_t i = 0; i < sizeof head / sizeof *head; i++)
        paint(image, head + i, head[i].value, values);
}

/* Uniform within the head, and such that about a quarter of the photons cross it. */
void emfit_phantom_attenuation(image_shape image, double *values) {
    paint(image, head, 1.6 / fmax(image.height, image.width), values);
}
