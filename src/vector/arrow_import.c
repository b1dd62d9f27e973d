// vector/arrow_import.c: copying rows of Arrow arrays to vectors. Nothing is borrowed, since kernels read
// past the end of what they are given.
#include "vector/arrow_import.h"

#include "type/datetime.h"
#include "type/decimal.h"
#include "type/half_float.h"
#include "type/value_set.h"
#include "vector/nest.h"

typedef struct Importer {
    Arena *arena;
    const char *column;
    Error *err;
} Importer;

// The slots of an array that are wanted: `first` + each of `index`, or else the `count` from `first` on.
typedef struct Places {
    int64_t first;
    const int64_t *index; // means nothing for a row that is null
    uint32_t count;
    uint8_t *nulls; // NULL if none is
} Places;

static ALWAYS_INLINE int64_t place_at(const Places *places, uint32_t i) {
    return places->first + (places->index ? places->index[i] : i);
}
static ALWAYS_INLINE bool is_null(const Places *places, uint32_t i) {
    return places->nulls && places->nulls[i];
}
static ALWAYS_INLINE bool bit_at(const uint8_t *bits, int64_t at) { return bits[at >> 3] >> (at & 7) & 1; }

static bool fail_damaged(const Importer *in, const char *what) {
    return fail_with(in->err, ERR_INVALID_ARGUMENTS, "The Arrow column '%s' has %s out of range", in->column,
                     what);
}

// Moves the places by the array's offset, and adds its nulls to theirs.
static Places enter(Arena *arena, const ArrowField *field, const ArrowArray *array, Places places) {
    places.first += array->offset;
    bool has_validity = field->form != ARROW_NULLS && field->form != ARROW_RUNS;
    const uint8_t *validity = has_validity && array->null_count ? array->buffers[0] : NULL;
    if (!validity && field->form != ARROW_NULLS)
        return places;
    uint8_t *nulls = arena_alloc_raw(arena, places.count);
    for (uint32_t i = 0; i < places.count; i++)
        nulls[i] = !validity || is_null(&places, i) || !bit_at(validity, place_at(&places, i));
    places.nulls = memchr(nulls, 1, places.count) ? nulls : NULL;
    return places;
}

static ALWAYS_INLINE int128 read_integer(const void *buffer, int64_t at, uint32_t width, bool is_unsigned) {
    const char *bytes = (const char *)buffer + at * width;
    int128 wide;
    uint64_t value = 0;
    switch (width) {
    case 1: memcpy(&value, bytes, 1); break;
    case 2: memcpy(&value, bytes, 2); break;
    case 4: memcpy(&value, bytes, 4); break;
    case 8: memcpy(&value, bytes, 8); break;
    default: return *(int128 *)memcpy(&wide, bytes, sizeof wide);
    }
    uint32_t spare_bits = 64 - 8 * width;
    return is_unsigned ? (int128)value : (int64_t)(value << spare_bits) >> spare_bits;
}

static ALWAYS_INLINE int64_t read_position(const ArrowField *field, const void *buffer, int64_t at) {
    return (int64_t)read_integer(buffer, at, field->width, field->form == ARROW_UNSIGNED);
}

static ALWAYS_INLINE bool convert_time(const ArrowField *field, int128 *value) {
    int128 picos = *value * field->picos_per_unit;
    const Type *type = field->type;
    if (type->kind == TYPE_INTERVAL_DAY) {
        *value = picos / PICOS_PER_MILLI;
        return *value * PICOS_PER_MILLI == picos && *value == (int64_t)*value;
    }
    *value = type_holds_micros(type) ? *value * (field->picos_per_unit / PICOS_PER_MICRO)
             : type_is_zoned(type)   ? timestamp_tz_pack(picos, field->zone)
                                     : picos;
    return type->kind == TYPE_TIME ? picos >= 0 && picos < SECONDS_PER_DAY * PICOS_PER_SECOND
                                   : magnitude_of(picos) <= (uint128)TIMESTAMP_MAX_SECONDS * PICOS_PER_SECOND;
}

// False if the SQL type cannot hold it.
static ALWAYS_INLINE bool convert_integer(const ArrowField *field, const void *buffer, int64_t at,
                                          int128 *out) {
    const Type *type = field->type;
    if (field->form == ARROW_OCTETS) {
        *out = value_from_octets((const uint8_t *)buffer + at * field->width);
        return true;
    }
    int128 value = *out = read_integer(buffer, at, field->width, field->form == ARROW_UNSIGNED);
    if (field->picos_per_unit)
        return convert_time(field, out);
    if (field->form == ARROW_INTERVALS) { // days and milliseconds; or months, days and nanoseconds
        *out = field->width == 8 ? (int32_t)value * MILLIS_PER_DAY + (int32_t)(value >> 32) : (int32_t)value;
        return field->width == 8 || value >> 32 == 0;
    }
    if (type->kind == TYPE_DATE && field->width == 8) {
        *out = floor_divide((int64_t)value, MILLIS_PER_DAY);
        return *out == (int32_t)*out;
    }
    return type->kind != TYPE_DECIMAL ||
           (decimal_fits(value, type->precision) &&
            (field->width < 32 || read_integer(buffer, 2 * at + 1, 16, false) == value >> 127));
}

static bool fail_value(const Importer *in, const ArrowField *field) {
    TypeKind kind = field->type->kind;
    return fail_with(in->err, ERR_NUMERIC_VALUE_OUT_OF_RANGE,
                     "A value in the Arrow column '%s' does not fit %s%s", in->column, field->type->name,
                     kind == TYPE_INTERVAL_DAY    ? ", which counts whole milliseconds"
                     : kind == TYPE_INTERVAL_YEAR ? ", which has no days or nanoseconds"
                                                  : "");
}

static bool copy_numbers(const Importer *in, const ArrowField *field, const void *buffer,
                         const Places *places, Vector *out) {
    size_t width = field->width;
    bool is_same = width == layout_size(out->layout) && !field->picos_per_unit &&
                   out->type->kind != TYPE_DECIMAL &&
                   (field->form == ARROW_SIGNED || field->form == ARROW_FLOATS);
    if (is_same && !places->index) {
        memcpy(out->values, (const char *)buffer + places->first * width, places->count * width);
        return true;
    }
    for (uint32_t i = 0; i < places->count; i++) {
        int64_t at = place_at(places, i);
        int128 value = 0;
        if (is_null(places, i))
            memset((char *)out->values + i * layout_size(out->layout), 0, layout_size(out->layout));
        else if (is_same)
            memcpy((char *)out->values + i * width, (const char *)buffer + at * width, width);
        else if (field->form == ARROW_FLOATS)
            ((float *)out->values)[i] = half_to_float((uint16_t)read_integer(buffer, at, 2, true));
        else if (convert_integer(field, buffer, at, &value))
            store_integer(out->layout, out->values, i, value);
        else
            return fail_value(in, field);
    }
    return true;
}

// The bytes of a string, or the elements of a list. That of a null is empty.
typedef struct Span {
    int64_t start, size;
} Span;

static ALWAYS_INLINE Span read_span(const ArrowField *field, const ArrowArray *array, int64_t at) {
    if (field->form == ARROW_FIXED_SIZE)
        return (Span){at * field->width, field->width};
    int64_t start = read_position(field, array->buffers[1], at);
    return (Span){start, field->form == ARROW_LIST_VIEWS
                             ? read_position(field, array->buffers[2], at)
                             : read_position(field, array->buffers[1], at + 1) - start};
}

static ALWAYS_INLINE bool span_lies_in(Span span, int64_t size) {
    return span.start >= 0 && span.size >= 0 && span.start <= size && span.size <= size - span.start;
}

// A view has its size, and then the bytes; or the first four, the number of a buffer and the place in it. The
// last buffer has the sizes of the others.
static bool copy_string_views(const Importer *in, const ArrowArray *array, const Places *places, Str *out) {
    int64_t buffer_count = array->n_buffers - 3;
    for (uint32_t i = 0; i < places->count; i++) {
        int32_t view[4 + OVERREAD_BYTES / sizeof(int32_t)];
        memset(view, 0, sizeof(Str));
        if (!is_null(places, i))
            memcpy(view, (const char *)array->buffers[1] + place_at(places, i) * sizeof(Str), sizeof(Str));
        if ((uint32_t)view[0] <= STR_INLINE_BYTES) {
            out[i] = str_borrow_padded((const char *)&view[1], (uint32_t)view[0]);
            continue;
        }
        if (view[2] < 0 || view[2] >= buffer_count ||
            !span_lies_in((Span){view[3], view[0]},
                          (int64_t)read_integer(array->buffers[array->n_buffers - 1], view[2], 8, false)))
            return fail_damaged(in, "a view");
        out[i] = str_borrow((Text){(const char *)array->buffers[2 + view[2]] + view[3], (size_t)view[0]});
    }
    return strings_retain(in->arena, out, places->count, in->err);
}

// Strings that lie together are copied together.
static bool copy_strings(const Importer *in, const ArrowField *field, const ArrowArray *array,
                         const Places *places, Str *out) {
    const char *bytes = array->buffers[field->form == ARROW_FIXED_SIZE ? 1 : 2];
    Span last =
        read_span(field, array,
                  places->index ? array->offset + array->length - 1 : place_at(places, places->count - 1));
    int64_t start = places->index ? 0 : read_span(field, array, places->first).start,
            size = last.start + last.size - start;
    if (start < 0 || size < 0 || (size && !bytes))
        return fail_damaged(in, "an offset");
    if (!places->index || !size) {
        char *copy = arena_try_alloc(in->arena, (size_t)size, in->err);
        TRY(copy);
        bytes = size ? memcpy(copy, bytes + start, (size_t)size) : copy;
    }
    for (uint32_t i = 0; i < places->count; i++) {
        Span span = is_null(places, i) ? (Span){start, 0} : read_span(field, array, place_at(places, i));
        span.start -= start;
        if (!span_lies_in(span, size) || span.size > STR_MAX_BYTES)
            return fail_damaged(in, "an offset");
        out[i] = places->index ? str_borrow((Text){bytes + span.start, (size_t)span.size})
                               : str_borrow_padded(bytes + span.start, (uint32_t)span.size);
    }
    return !places->index || strings_retain(in->arena, out, places->count, in->err);
}

static Vector *import_flat(const Importer *in, const ArrowField *field, const ArrowArray *array,
                           const Places *places) {
    Vector *out = vector_new(in->arena, field->type, field->type->layout, places->count);
    out->nulls = places->nulls;
    if (field->form == ARROW_NULLS || !array->length || !places->count)
        memset(out->values, 0, places->count * layout_size(out->layout));
    else if (field->form == ARROW_BITS)
        for (uint32_t i = 0; i < places->count; i++)
            ((uint8_t *)out->values)[i] =
                !is_null(places, i) && bit_at(array->buffers[1], place_at(places, i));
    else
        TRY(field->form == ARROW_STRING_VIEWS ? copy_string_views(in, array, places, out->values)
            : out->layout == LAYOUT_STR       ? copy_strings(in, field, array, places, out->values)
                                              : copy_numbers(in, field, array->buffers[1], places, out));
    return out;
}

static Vector *import_array(const Importer *in, const ArrowField *field, const ArrowArray *array,
                            Places places);

static Vector *import_entries(const Importer *in, const ArrowField *field, const ArrowArray *array,
                              Places places) {
    int64_t *index = ARENA_RAW(in->arena, int64_t, places.count);
    for (uint32_t i = 0; i < places.count; i++) {
        index[i] = is_null(&places, i)
                       ? 0
                       : read_position(field->children.items, array->buffers[1], place_at(&places, i));
        TRY(is_null(&places, i) || (index[i] >= 0 && index[i] < array->dictionary->length) ||
            fail_damaged(in, "an index"));
    }
    return import_array(in, &field->children.items[1], array->dictionary,
                        (Places){0, index, places.count, places.nulls});
}

static Vector *import_runs(const Importer *in, const ArrowField *field, const ArrowArray *array,
                           Places places) {
    const ArrowArray *ends = array->children[0];
    int64_t *index = ARENA_RAW(in->arena, int64_t, places.count),
            run_count = MIN(ends->length, array->children[1]->length);
    for (uint32_t i = 0; i < places.count; i++) {
        int64_t low = 0;
        for (int64_t high = is_null(&places, i) ? 0 : run_count; low < high;) {
            int64_t middle = (low + high) / 2;
            if (read_position(field->children.items, ends->buffers[1], ends->offset + middle) <=
                place_at(&places, i))
                low = middle + 1;
            else
                high = middle;
        }
        TRY((index[i] = low) < run_count || is_null(&places, i) || fail_damaged(in, "a run"));
    }
    return import_array(in, &field->children.items[1], array->children[1],
                        (Places){0, index, places.count, places.nulls});
}

// Fills the nest's offsets. The places are a range if the elements lie together.
static bool find_elements(const Importer *in, const ArrowField *field, const ArrowArray *array,
                          const Places *lists, Nest *nest, Places *out) {
    uint32_t *offsets = ARENA_RAW(in->arena, uint32_t, lists->count + 1);
    int64_t *starts = ARENA_RAW(in->arena, int64_t, lists->count), first = 0, total = 0;
    bool is_range = true;
    for (uint32_t i = 0; i < lists->count; i++) {
        Span span = is_null(lists, i) ? (Span){0, 0} : read_span(field, array, place_at(lists, i));
        TRY(span_lies_in(span, array->children[0]->length) || fail_damaged(in, "an offset"));
        first = total ? first : span.start;
        is_range &= !span.size || span.start == first + total;
        starts[i] = span.start;
        offsets[i] = (uint32_t)total;
        if ((total += span.size) > INT32_MAX)
            return fail_with(in->err, ERR_NOT_SUPPORTED, "The lists in the Arrow column '%s' are too long",
                             in->column);
    }
    offsets[lists->count] = (uint32_t)total;
    nest->offsets = offsets;
    *out = (Places){.first = first, .count = (uint32_t)total};
    if (is_range)
        return true;
    int64_t *index = arena_try_alloc(in->arena, (size_t)total * sizeof *index, in->err);
    TRY(out->index = index);
    for (uint32_t i = 0; i < lists->count; i++)
        for (uint32_t at = offsets[i]; at < offsets[i + 1]; at++)
            index[at] = starts[i] - first + (at - offsets[i]);
    return true;
}

// Arrow allows what SQL does not.
static bool check_keys(const Importer *in, const Nest *maps) {
    Vector *keys = maps->parts[0];
    TRY(vector_load(keys, in->err));
    ValueSet seen = value_set_new(in->arena, keys->type);
    for (uint32_t i = 0; i < maps->count; i++) {
        value_set_clear(&seen);
        for (uint32_t at = maps->offsets[i], number; at < maps->offsets[i + 1]; at++) {
            Value key = vector_get(keys, at);
            TRY(value_set_add(&seen, &key, &number, in->err));
            if (key.is_null || number != at - maps->offsets[i])
                return fail_with(in->err, ERR_INVALID_ARGUMENTS,
                                 "A map in the Arrow column '%s' has a %s key", in->column,
                                 key.is_null ? "null" : "repeated");
        }
    }
    return true;
}

static Vector *import_nest(const Importer *in, const ArrowField *field, const ArrowArray *array,
                           Places places) {
    const Type *type = field->type;
    Nest nest = {type, places.count, places.nulls, NULL, ARENA_RAW(in->arena, Vector *, type->fields.count)};
    Places inner = places;
    TRY(type->kind == TYPE_ROW || find_elements(in, field, array, &places, &nest, &inner));
    if (type->kind == TYPE_MAP) {
        field = field->children.items;
        array = array->children[0];
        inner.first += array->offset;
    }
    for (uint32_t i = 0; i < type->fields.count; i++)
        TRY(nest.parts[i] = import_array(in, &field->children.items[i], array->children[i], inner));
    return type->kind != TYPE_MAP || check_keys(in, &nest) ? vector_of_nest(in->arena, nest) : NULL;
}

static Vector *import_array(const Importer *in, const ArrowField *field, const ArrowArray *array,
                            Places places) {
    TRY(arena_check_room(in->arena, places.count * (sizeof(Str) + 1), in->err));
    places = enter(in->arena, field, array, places);
    return field->form == ARROW_DICTIONARY ? import_entries(in, field, array, places)
           : field->form == ARROW_RUNS     ? import_runs(in, field, array, places)
           : type_is_nested(field->type)   ? import_nest(in, field, array, places)
                                           : import_flat(in, field, array, &places);
}

Vector *arrow_import_column(const ArrowField *root, const ArrowArray *batch, uint32_t column, int64_t first,
                            Rows rows, Arena *arena, Error *err) {
    const ArrowField *field = &root->children.items[column];
    int64_t *index = rows.index ? ARENA_RAW(arena, int64_t, rows.count) : NULL;
    for (uint32_t i = 0; index && i < rows.count; i++)
        index[i] = rows.index[i];
    return import_array(&(Importer){arena, field->name, err}, field, batch->children[column],
                        enter(arena, root, batch, (Places){first, index, rows.count, NULL}));
}
