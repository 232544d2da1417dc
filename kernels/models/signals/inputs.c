/* Checks the pulse, the positions and the split, and makes from them what the batch shares. */
#include <math.h>
#include <string.h>

#include "kernels/models/signals/host.h"

static emfit_error check_vector(model_setup *setup, const char *name, int form, const char *kind) {
    const setup_input input = emfit_setup_input(setup, name);
    if (!input.is_bound)
        return EMFIT_OK;
    if (setup->shape.form != form)
        return SETUP_REFUSE(setup, "%s: it needs the option kind=%s", name, kind);
    if (input.shape[0] != 1 && input.shape[1] != 1)
        return SETUP_REFUSE(setup, "%s: the shape is %lld x %lld; it must be one row or column",
                            name, (long long)input.shape[0], (long long)input.shape[1]);
    if (input.count < 1 || input.count > SIGNALS_MOST_ROWS)
        return SETUP_REFUSE(setup, "%s: it has %lld values; the limits are 1 and %d", name,
                            (long long)input.count, SIGNALS_MOST_ROWS);
    return EMFIT_OK;
}

static emfit_error shape_echoes(model_setup *setup) {
    const setup_input pulse = emfit_setup_input(setup, "pulse");
    if (!pulse.is_bound)
        return SETUP_REFUSE(setup, "pulse: delays need the pulse that was sent");
    if (pulse.is_complex && !setup->shape.is_complex)
        return SETUP_REFUSE(setup, "pulse: it is complex, so the values must be complex too");
    if (setup->rows > 0 && setup->rows < pulse.count)
        return SETUP_REFUSE(setup, "pulse: it has %lld samples, but a record has only %lld",
                            (long long)pulse.count, (long long)setup->rows);
    setup->shape.unknowns = (int)pulse.count;
    if (setup->drawing && setup->rows < 0 &&
        (double)pulse.count > emfit_setup_number(setup, "samples"))
        setup->shape.rows = (int)pulse.count;
    return EMFIT_OK;
}

/* The grid has four points to the width of a beam, as the other kinds' have to a bin. */
static emfit_error shape_array(model_setup *setup) {
    const double most_entries = 1 << 24;
    if (!setup->shape.is_complex)
        return SETUP_REFUSE(setup,
                            "%s: directions need complex values, a row for each sensor and a "
                            "column for each snapshot",
                            setup->drawing ? "option sampling" : "values");
    if (emfit_setup_input(setup, "positions").is_complex)
        return SETUP_REFUSE(setup, "positions: they must be real");
    setup_input positions;
    RETURN_IF_ERROR(emfit_setup_read(setup, "positions", &positions));
    if (!positions.is_bound)
        return EMFIT_OK;
    if (setup->rows >= 0 && setup->rows != positions.count)
        return SETUP_REFUSE(setup,
                            "positions: there are %lld sensors, but %s %lld; a row is a sensor, "
                            "and a column a snapshot",
                            (long long)positions.count,
                            setup->drawing ? "the option samples is" : "the rows of values are",
                            (long long)setup->rows);
    double lowest = INFINITY, highest = -INFINITY;
    for (int64_t n = 0; n < positions.count; n++) {
        lowest = fmin(lowest, positions.values[n]);
        highest = fmax(highest, positions.values[n]);
    }
    const double sensors = (double)positions.count, aperture = highest - lowest;
    if (!(aperture > 1e-6) || fmax(-lowest, highest) > 1e4 * aperture)
        return SETUP_REFUSE(setup,
                            "positions: they span %g wavelengths from %g; the least is 1e-6, and "
                            "1e-4 of their distance from 0",
                            aperture, lowest);
    const double group = 2 * MOST_LANES;
    const double points = group * ceil(8 * aperture * sensors / (sensors - 1) / group);
    if (points * sensors > most_entries)
        return SETUP_REFUSE(setup,
                            "positions: %.0f sensors over %g wavelengths need a grid of %.3g "
                            "numbers; the limit is 2^24",
                            sensors, aperture, points * sensors);
    setup->shape.form = SIGNALS_GIVEN_ARRAY;
    setup->shape.rows = (int)positions.count;
    setup->shape.unknowns = (int)points;
    return EMFIT_OK;
}

emfit_error emfit_signals_find_shape(model_setup *setup) {
    model_shape *shape = &setup->shape;
    shape->form = (int)emfit_setup_number(setup, "kind");
    if (setup->drawing)
        shape->is_complex = emfit_setup_number(setup, "sampling") == 0;
    if (setup->rows > SIGNALS_MOST_ROWS)
        return SETUP_REFUSE(setup, "%s: %lld samples in a record; the limit is %d",
                            setup->drawing ? "option samples" : "values", (long long)setup->rows,
                            SIGNALS_MOST_ROWS);
    /* Random numbers are keyed by a feature under 2^12. */
    if (setup->drawing && shape->features << shape->is_complex > 1 << 12)
        return SETUP_REFUSE(setup, "option features: the limit for complex values is %d", 1 << 11);
    RETURN_IF_ERROR(check_vector(setup, "pulse", SIGNALS_DELAYS, "delays"));
    RETURN_IF_ERROR(check_vector(setup, "positions", SIGNALS_UNIFORM_ARRAY, "directions"));
    if (shape->form == SIGNALS_DELAYS)
        return shape_echoes(setup);
    return is_array(*shape) ? shape_array(setup) : EMFIT_OK;
}

/* A unitary transform of the pulse over its size has the pulse's own energy, whatever its units. */
static emfit_error share_pulse(model_setup *setup) {
    setup_input pulse;
    RETURN_IF_ERROR(emfit_setup_read(setup, "pulse", &pulse));
    double *shared =
        emfit_setup_share(setup, SIGNALS_GEOMETRY, 2 * pulse.count + 1, sizeof *shared);
    if (!shared)
        return EMFIT_ERROR_MEMORY;
    double size = 0;
    for (int64_t i = 0; i < pulse.count << pulse.is_complex; i++)
        size = fmax(size, fabs(pulse.values[i]));
    if (!(size > 1e-150 && size < 1e150))
        return SETUP_REFUSE(
            setup, "pulse: its largest value is %g; the limits are 1e-150 and 1e150", size);
    for (int64_t i = 0; i < pulse.count << pulse.is_complex; i++)
        shared[i << !pulse.is_complex] = pulse.values[i] / size;
    shared[2 * pulse.count] = size;
    return EMFIT_OK;
}

emfit_error emfit_signals_share_geometry(model_setup *setup) {
    if (setup->shape.form != SIGNALS_GIVEN_ARRAY)
        return setup->shape.form == SIGNALS_DELAYS ? share_pulse(setup) : EMFIT_OK;
    setup_input positions;
    RETURN_IF_ERROR(emfit_setup_read(setup, "positions", &positions));
    double *shared = emfit_setup_share(setup, SIGNALS_GEOMETRY, positions.count, sizeof *shared);
    if (!shared)
        return EMFIT_ERROR_MEMORY;
    memcpy(shared, positions.values, positions.count * sizeof *shared);
    return EMFIT_OK;
}

static emfit_error share_grid(model_setup *setup) {
    const model_shape shape = setup->shape;
    const int sensors = shape.rows, points = shape.unknowns;
    const double *positions = setup->parts.data[SIGNALS_GEOMETRY];
    double *table = emfit_setup_share(setup, SIGNALS_GRID, sensors * points, sizeof *table);
    if (!table)
        return EMFIT_ERROR_MEMORY;
    for (int n = 0; n < sensors; n++, table += points) {
        for (int g = 0; g < points / 2; g++) {
            const double phase = 2 * M_PI * positions[n] * (2 * g + 1) / points;
            table[g] = cos(phase);
            table[points / 2 + g] = sin(phase);
        }
    }
    const signals_layout at = signals_layout_for(shape);
    for (int part = 0; scans_by_gemm(shape) && part < shape.features; part++)
        setup->panel.step[part] =
            (panel_move){.kind = MOVE_PRODUCT,
                         .part = SIGNALS_GRID,
                         .rows = points,
                         .columns = sensors,
                         .transposed = true,
                         .from = setup->layout->model + at.hidden + sensors * part,
                         .to = setup->layout->model + at.products + points * part,
                         .scale = 1};
    return EMFIT_OK;
}

static emfit_error share_split(model_setup *setup) {
    const int sources = setup->shape.components;
    double *given, *split = emfit_setup_share(setup, SIGNALS_SPLIT, sources, sizeof *split),
                   total = 0;
    int count;
    if (!split)
        return EMFIT_ERROR_MEMORY;
    RETURN_IF_ERROR(emfit_setup_list(setup, "split", ',', &given, &count));
    if (count > 0 && count != sources)
        return SETUP_REFUSE(setup,
                            "option split: it has %d shares; give one for each of the %d sources",
                            count, sources);
    for (int k = 0; k < sources; k++) {
        split[k] = count ? given[k] : 1.0 / sources;
        total += split[k];
        if (!(split[k] > 0))
            return SETUP_REFUSE(setup, "option split: each share must be above 0");
    }
    if (fabs(total - 1) > 1e-6)
        return SETUP_REFUSE(setup, "option split: the shares sum to %.9g; they must sum to 1",
                            total);
    return EMFIT_OK;
}

emfit_error emfit_signals_prepare(model_setup *setup) {
    RETURN_IF_ERROR(emfit_signals_share_geometry(setup));
    /* Held amplitudes rule out Newton's steps. */
    const char *fix = emfit_setup_text(setup, "fix");
    if (setup->settings->may_choose_squarem && fix && strstr(fix, "amplitude"))
        setup->settings->squarem = true;
    if (setup->settings->predicts)
        return EMFIT_OK;
    RETURN_IF_ERROR(share_split(setup));
    return setup->shape.form == SIGNALS_GIVEN_ARRAY ? share_grid(setup) : EMFIT_OK;
}
