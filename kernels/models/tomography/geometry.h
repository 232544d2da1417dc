/* The built-in scanner and its phantom.
 *
 * The scanner takes parallel-beam views at equal steps over half a turn. Pixels are unit squares,
 * and each view is a row of strips of unit width that spans the image's diagonal. An entry of the
 * system matrix is the area that a pixel and a strip share. */
#ifndef EMFIT_TOMOGRAPHY_GEOMETRY_H
#define EMFIT_TOMOGRAPHY_GEOMETRY_H

#include "kernels/models/tomography/system.h"

/* A pixel's shadow falls on at most this many strips of a view. */
enum { SHADOW_STRIPS = 3 };

typedef struct {
    double cosine, sine;
} view_direction;

int emfit_strips_per_view(image_shape image);
view_direction emfit_view_direction(int view, int views);
/* Fills the areas in consecutive strips, and returns the first. One outside the view has none. */
int emfit_pixel_shadow(image_shape image, int strips, view_direction view, int pixel,
                       double areas[SHADOW_STRIPS]);

void emfit_phantom_intensity(image_shape image, double *values);
/* Per pixel's width. */
void emfit_phantom_attenuation(image_shape image, double *values);

#endif
