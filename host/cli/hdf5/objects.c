#include "objects.h"

#include "file_format.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { DESCRIBED_MEMBERS = 12 };
static const char DIGITS[] = "0123456789";

bool is_group(hid_t object) {
    return H5Iget_type(object) == H5I_GROUP;
}

static const char *path_of(hid_t object) {
    char path[PATH_MAX] = "";
    H5Iget_name(object, path, sizeof path);
    return lasting_copy(path);
}

static const char *path_of_member(hid_t group, const char *name) {
    const char *path = path_of(group);
    return lasting_text("%s/%s", strcmp(path, "/") == 0 ? "" : path, excerpt(name));
}

const char *place_in(const char *file, hid_t object) {
    return lasting_text("%s:%s", file, path_of(object));
}

/* Another file could be an output of this run, or change before it is resumed, unnoticed. */
static herr_t refuse_link(const char *file, const char *group, const char *other_file,
                          const char *other_path, unsigned *flags, hid_t access,
                          void *user) { // NOLINT(readability-non-const-parameter): libhdf5's type
    (void)group, (void)flags, (void)access, (void)user;
    fail(EXIT_USAGE, "%s holds a link to %s:%s, in another file; give that file itself", file,
         other_file, other_path);
}

/* Negative if there is no such member, or its link leads nowhere. */
static hid_t try_member(hid_t group, const char *name) {
    static hid_t within_file;
    if (!within_file) {
        within_file = must(H5Pcreate(H5P_LINK_ACCESS));
        must(H5Pset_elink_cb(within_file, refuse_link, NULL));
    }
    return H5Oopen(group, name, within_file);
}

static hid_t open_member(const char *file, hid_t group, const char *name) {
    if (!is_group(group))
        fail(EXIT_USAGE, "%s is not a group, so it holds no '%s'", place_in(file, group),
             excerpt(name));
    const hid_t member = try_member(group, name);
    if (member >= 0)
        return member;
    if (!must(H5Lexists(group, name, H5P_DEFAULT)))
        fail(EXIT_USAGE, "%s has no %s. It holds %s", file, path_of_member(group, name),
             describe_members(file, group));
    H5L_info_t link;
    char target[PATH_MAX] = "";
    must(H5Lget_info(group, name, &link, H5P_DEFAULT));
    if (link.type == H5L_TYPE_SOFT &&
        H5Lget_val(group, name, target, sizeof target - 1, H5P_DEFAULT) >= 0)
        fail(EXIT_USAGE, "%s:%s is a link to %s, which leads nowhere", file,
             path_of_member(group, name), excerpt(target));
    return must(try_member(group, name));
}

hid_t open_inner(const char *file, hid_t group, const char *inner) {
    hid_t object = try_member(group, *inner ? inner : ".");
    if (object >= 0)
        return object;
    /* Going step by step finds the one that fails. */
    char *rest = lasting_copy(inner);
    object = must(try_member(group, "."));
    for (const char *step = strsep(&rest, "/"); step; step = strsep(&rest, "/"))
        if (*step)
            object = open_member(file, object, step);
    return object;
}

hid_t open_named(const char *path) {
    const char *name = file_of_operand(path), *inner = inner_path(path);
    const hid_t file = open_to_read(name), object = open_inner(name, file, inner ? inner : "/");
    H5Fclose(file);
    return object;
}

/* Runs of digits compare as numbers. strverscmp would take 010 for a fraction. */
static int in_natural_order(const void *first, const void *second) {
    const char *const a = *(const char *const *)first, *const b = *(const char *const *)second;
    for (const char *x = a, *y = b; *x || *y;) {
        if (!isdigit((unsigned char)*x) || !isdigit((unsigned char)*y)) {
            if (*x != *y)
                return (unsigned char)*x - (unsigned char)*y;
            x++, y++;
            continue;
        }
        x += strspn(x, "0");
        y += strspn(y, "0");
        const size_t length = strspn(x, DIGITS), other = strspn(y, DIGITS);
        const int order = length == other ? memcmp(x, y, length) : length < other ? -1 : 1;
        if (order)
            return order;
        x += length;
        y += length;
    }
    return strcmp(a, b);
}

typedef struct {
    member_list members;
    size_t length;
} listing;

static herr_t note_member(hid_t group, const char *name, const H5L_info_t *link, void *user) {
    (void)group, (void)link;
    listing *list = user;
    text_buffer *room = &list->members.room;
    const size_t size = strlen(name) + 1;
    room->text = reserve(room->text, &room->capacity, list->length + size, 1);
    memcpy(room->text + list->length, name, size);
    list->length += size;
    list->members.names.count++;
    return 0;
}

member_list list_members(hid_t group) {
    listing list = {0};
    must(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, note_member, &list));
    name_list *names = &list.members.names;
    names->items = allocate_zeros(names->count, sizeof(char *));
    for (size_t i = 0, at = 0; i < names->count; at += strlen(names->items[i++]) + 1)
        names->items[i] = list.members.room.text + at;
    qsort(names->items, names->count, sizeof(char *), in_natural_order);
    return list.members;
}

void free_members(member_list *members) {
    free(members->names.items);
    free(members->room.text);
}

static const char *describe_member(const char *file, hid_t group, const char *name) {
    H5L_info_t link;
    must(H5Lget_info(group, name, &link, H5P_DEFAULT));
    if (link.type != H5L_TYPE_HARD)
        return " (a link)";
    const hid_t member = open_inner(file, group, name);
    H5G_info_t content;
    if (is_group(member) && H5Gget_info(member, &content) >= 0)
        return lasting_text("/ (%zu member%s)", (size_t)content.nlinks,
                            plural((int64_t)content.nlinks));
    hsize_t shape[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(H5Dget_space(member), shape, NULL);
    const char *text = "";
    for (int axis = 0; axis < rank; axis++)
        text = lasting_text("%s%s%zu", text, axis ? " x " : "", (size_t)shape[axis]);
    return rank > 0 ? lasting_text(" (%s)", text) : "";
}

/* The command is about to fail, so this closes nothing. */
const char *describe_members(const char *file, hid_t group) {
    member_list members = list_members(group);
    const name_list names = members.names;
    const char *text = names.count ? "" : "nothing";
    for (size_t i = 0; i < names.count && i < DESCRIBED_MEMBERS; i++)
        text = lasting_text("%s%s%s%s", text, i ? ", " : "", path_of_member(group, names.items[i]),
                            describe_member(file, group, names.items[i]));
    if (names.count > DESCRIBED_MEMBERS)
        text = lasting_text("%s, ... (%zu in all)", text, names.count);
    free_members(&members);
    return text;
}
