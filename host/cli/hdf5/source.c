#include "source.h"

#include "file_format.h"

#include <string.h>

enum { DEEPEST_SEARCH = 32 }; /* links may go round in a circle */

const char *without_outer_spaces(const char *id, text_buffer *room) {
    id += strspn(id, " ");
    size_t length = strlen(id);
    while (length > 0 && id[length - 1] == ' ')
        length--;
    room->text = reserve(room->text, &room->capacity, length + 1, 1);
    memcpy(room->text, id, length);
    room->text[length] = '\0';
    return room->text;
}

static bool holds_values(hid_t group) {
    return must(H5Lexists(group, "values", H5P_DEFAULT));
}

/* Follows groups of one member to the data, and moves `*object` there. */
static const char *find_only_data(const char *file, hid_t *object) {
    const char *inner = "";
    for (int depth = 0; is_group(*object) && !holds_values(*object); depth++) {
        member_list members = list_members(*object);
        if (members.names.count == 0)
            fail(EXIT_USAGE, "%s holds no data set", file);
        if (members.names.count > 1 || depth == DEEPEST_SEARCH)
            fail(EXIT_USAGE,
                 "%s holds %s. Name one, as in %s:%s/%s, or give %s if each is a problem", file,
                 describe_members(file, *object), file, inner, excerpt(members.names.items[0]),
                 place_in(file, *object));
        inner = lasting_text("%s/%s", inner, members.names.items[0]);
        const hid_t member = open_inner(file, *object, members.names.items[0]);
        H5Oclose(*object);
        *object = member;
        free_members(&members);
    }
    return *inner ? inner : "/";
}

array_source *hdf5_open(const char *path) {
    hdf5_place place = {path, file_of_operand(path), inner_path(path)};
    begin_reading(path);
    hid_t object = open_named(path);
    if (!place.inner)
        place.inner = find_only_data(place.file, &object);
    const bool is_in_group = is_group(object), has_values = !is_in_group || holds_values(object);
    if (!has_values && must(H5Lexists(object, "offsets", H5P_DEFAULT)))
        fail(EXIT_USAGE, "%s has `offsets`, but no `values`. It holds %s", path,
             describe_members(place.file, object));
    /* A data set takes its cache from whoever opens it first. */
    H5Oclose(object);
    array_source *array = has_values ? open_values(place, is_in_group) : open_members(place);
    end_hdf5();
    return array;
}
