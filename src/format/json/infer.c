// format/json/infer.c: the types that hold a sample of records. Objects become rows, or maps where their keys
// are data; scalars of several kinds become varchar, and any other mixture json.
#include "format/json/json.h"

#include "base/names.h"
#include "function/json/tree.h"

enum {
    MAX_DEPTH = 32, // what is deeper is json
    MAX_ROW_FIELDS = 200,
    FEW_FIELDS = 16, // beyond these, keys that few objects have are data
    RARE_SHARE = 10,
};

typedef struct Shape Shape;
typedef struct Member {
    Text key;
    Shape *shape;
    uint64_t object; // the last that had it
} Member;

// All the values that were found in one place.
struct Shape {
    uint32_t kinds; // a bit for each JsonKind; JSON_KIND_NONE asks for json
    Profile numbers, strings;
    Shape *element;
    LIST(Member *) members;
    Map by_key;
    Shape *entry; // once the objects are known to be maps, it has taken the members' place
    uint64_t object_count, member_count;
};

typedef struct Inference {
    Opening *opening;
    Arena *arena, *for_record;
    JsonRecords records;
    Shape root;
    uint64_t object;
    Spelling numbers;
} Inference;

static Shape *shape_in(Inference *inference, Shape **place) {
    return *place ? *place : (*place = ARENA_NEW(inference->arena, Shape));
}

// With `is_exact`, keys that differ only in case are different members.
static Member *member_of(Inference *inference, Shape *shape, Text key, bool is_exact) {
    Member *member;
    shape->by_key.arena = inference->arena;
    for (uint32_t cursor = 0; (member = map_next(&shape->by_key, hash_text(key), &cursor));)
        if (text_equal(member->key, key))
            return member;
    uint64_t lower = hash_mix(hash_text(text_of(name_lower(inference->for_record, key))));
    if (!is_exact && (member = map_get(&shape->by_key, lower)))
        return member;
    member = ARENA_NEW(inference->arena, Member);
    *member = (Member){{text_to_string(inference->arena, key), key.size},
                       .shape = ARENA_NEW(inference->arena, Shape)};
    map_put(&shape->by_key, hash_text(key), member);
    map_put(&shape->by_key, lower, member);
    LIST_PUSH(inference->arena, &shape->members, member);
    return member;
}

static void merge(Inference *inference, Shape *shape, Shape *other);

static void become_map(Inference *inference, Shape *shape) {
    shape_in(inference, &shape->entry);
    FOR_EACH (member, shape->members)
        merge(inference, shape->entry, member->shape);
    shape->members.count = 0;
}

static void merge(Inference *inference, Shape *shape, Shape *other) {
    shape->kinds |= other->kinds;
    shape->object_count += other->object_count;
    shape->member_count += other->member_count;
    profile_merge(&shape->numbers, &other->numbers);
    profile_merge(&shape->strings, &other->strings);
    if (other->element)
        merge(inference, shape_in(inference, &shape->element), other->element);
    if (other->entry || shape->entry) {
        become_map(inference, shape);
        become_map(inference, other);
        merge(inference, shape->entry, other->entry);
    }
    FOR_EACH (member, other->members)
        merge(inference, member_of(inference, shape, member->key, false)->shape, member->shape);
}

static bool add_value(Inference *inference, Shape *shape, JsonScanner *in, uint32_t depth, Error *err);

static bool add_object(Inference *inference, Shape *shape, JsonScanner *in, uint32_t depth, Error *err) {
    uint64_t object = ++inference->object;
    bool is_record = depth == 0 && inference->records.file->has_objects;
    shape->object_count++;
    for (JsonToken token; json_scan_member(in, &token); shape->member_count++) {
        Text key;
        TRY(json_token_value(inference->for_record, token, &key, err));
        if (shape->members.count > (is_record ? TEXT_MAX_COLUMNS : MAX_ROW_FIELDS))
            become_map(inference, shape);
        Member *member = shape->entry ? NULL : member_of(inference, shape, key, false);
        if (member && member->object == object) { // the key is here twice, or in two cases
            bool is_twice = text_equal(member->key, key);
            shape->kinds |= (uint32_t)(is_twice && !is_record) << JSON_KIND_NONE;
            member = member_of(inference, shape, key, true);
            if (!is_twice && !is_record)
                become_map(inference, shape);
        }
        if (member)
            member->object = object;
        TRY(add_value(inference, shape->entry ? shape->entry : member->shape, in, depth + 1, err));
    }
    return true;
}

static bool add_value(Inference *inference, Shape *shape, JsonScanner *in, uint32_t depth, Error *err) {
    JsonToken token = json_scan_token(in);
    double special;
    if (token.kind <= JSON_KIND_NULL)
        return true;
    if (token.kind == JSON_KIND_STRING && token.text.size <= strlen("-Infinity") &&
        number_scan_special(token.text, &special))
        token.kind = JSON_KIND_FLOAT; // as writers spell what JSON lacks
    token.kind = token.kind == JSON_KIND_INTEGER ? JSON_KIND_FLOAT : token.kind;
    shape->kinds |= 1u << token.kind;
    if (token.kind == JSON_KIND_FLOAT) {
        profile_add(&shape->numbers, &inference->numbers, token.text);
        shape->numbers.by_point.has_digits |= ascii_is_digit(token.text.data[token.text.size - 1]);
    } else if (token.kind == JSON_KIND_STRING && !profile_is_text(&shape->strings)) {
        Text text;
        TRY(json_token_value(inference->for_record, token, &text, err));
        shape->strings.not_boolean = shape->strings.by_point.has_failed = shape->strings.by_comma.has_failed =
            true;
        profile_add(&shape->strings, &inference->opening->habits.given, text);
    } else if (json_is_container(token) && depth >= MAX_DEPTH) {
        shape->kinds |= 1u << JSON_KIND_NONE;
        json_skip_children(in, token.kind);
    } else if (token.kind == JSON_KIND_OBJECT) {
        return add_object(inference, shape, in, depth, err);
    } else if (token.kind == JSON_KIND_ARRAY) {
        for (shape_in(inference, &shape->element); json_scan_element(in);)
            TRY(add_value(inference, shape->element, in, depth + 1, err));
    }
    return true;
}

static bool add_record(void *state, JsonScanner *in, uint32_t row UNUSED, Error *err) {
    Inference *inference = state;
    JsonScanner again = *in;
    json_skip_value(in); // so that the beginning of a record that is cut leaves no trace
    if (in->fault || in->at == in->end)
        return true;
    arena_reset(inference->for_record);
    inference->root.kinds |= (uint32_t)(*again.at == 'n') << JSON_KIND_NULL;
    return add_value(inference, &inference->root, &again, 0, err) &&
           budget_check(arena_budget(inference->arena), err);
}

static bool sample(void *state, FilePart part, uint64_t row_limit, Sampled *out, Error *err) {
    Inference *inference = state;
    JsonRecords *records = &inference->records;
    TRY(json_records_start(records, records->file, inference->opening->source, part, err));
    *out = (Sampled){.start = text_input_offset(&records->input, records->input.at)};
    for (uint32_t count = 1; count && out->rows < row_limit; out->rows += count)
        TRY(json_records_next(records, (uint32_t)MIN(PAGE_ROWS, row_limit - out->rows), add_record, inference,
                              &count, err));
    out->has_ended = records->has_ended;
    out->end = text_input_offset(&records->input, records->input.at);
    out->text_bytes = text_input_estimate_bytes(&records->input);
    return true;
}

static bool keys_are_data(const Shape *shape) {
    uint32_t count = shape->members.count, numbered = 0;
    FOR_EACH (member, shape->members) {
        if (!member->key.size || strlen(member->key.data) < member->key.size)
            return true;
        numbered += ascii_is_digit(member->key.data[0]);
    }
    return count > MAX_ROW_FIELDS || (count && numbered == count) ||
           (count > FEW_FIELDS && shape->member_count * RARE_SHARE < shape->object_count * count);
}

// Settles which objects are maps, and learns the order of dates.
static void settle(Inference *inference, Shape *shape, bool is_record) {
    if (!is_record && keys_are_data(shape))
        become_map(inference, shape);
    habits_learn(&inference->opening->habits, &shape->strings);
    FOR_EACH (member, shape->members)
        settle(inference, member->shape, false);
    if (shape->element)
        settle(inference, shape->element, false);
    if (shape->entry)
        settle(inference, shape->entry, false);
}

static const Type *type_of(Inference *inference, const Shape *shape) {
    Arena *arena = inference->arena;
    const Habits *habits = &inference->opening->habits;
    Spelling spelling;
    switch (shape->kinds & ~(1u << JSON_KIND_NULL)) {
    case 0: return habits->is_whole ? &type_unknown : &type_varchar;
    case 1 << JSON_KIND_BOOLEAN: return &type_boolean;
    case 1 << JSON_KIND_FLOAT: return profile_type(&shape->numbers, habits, arena, &spelling);
    case 1 << JSON_KIND_STRING: return profile_type(&shape->strings, habits, arena, &spelling);
    case 1 << JSON_KIND_ARRAY: return type_array(arena, type_of(inference, shape->element));
    case 1 << JSON_KIND_OBJECT: break;
    default: return shape->kinds >> JSON_KIND_ARRAY ? &type_json : &type_varchar;
    }
    if (shape->entry)
        return type_map(arena, &type_varchar, type_of(inference, shape->entry));
    TypeList types = {0};
    NameList names = {0};
    FOR_EACH (member, shape->members) {
        LIST_PUSH(arena, &types, type_of(inference, member->shape));
        LIST_PUSH(arena, &names, member->key.data);
    }
    const Type *row = types.count ? type_compound(arena, TYPE_ROW, types, names.items) : &type_json;
    return row->traits & TOO_LARGE ? &type_json : row;
}

bool json_infer(Opening *opening, JsonFile *file, FileFields *columns, Spelling *spelling, Error *err) {
    Arena *arena = opening->scratch;
    Inference inference = {
        opening, arena, arena_child(arena), {file, .input = text_input_new(arena)}, .numbers.point = '.'};
    Shape *root = &inference.root;
    opening->habits.given.point = '.';
    TRY(text_file_sample(opening, file->has_objects && !file->is_array, sample, &inference, err));
    file->has_objects &=
        opening->declared.count || (!root->entry && !(root->kinds & ~(1u << JSON_KIND_OBJECT)));
    settle(&inference, root, file->has_objects);
    profile_type(&(Profile){0}, &opening->habits, arena, spelling);
    spelling->has_groups = false;
    if (!file->has_objects)
        LIST_PUSH(arena, columns, {"json", .type = type_of(&inference, root)});
    FOR_EACH (member, root->members)
        if (file->has_objects)
            LIST_PUSH(arena, columns, {member->key.data, .type = type_of(&inference, member->shape)});
    return true;
}
