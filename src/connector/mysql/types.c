// connector/mysql/types.c: MySQL's types as the engine's, as Trino maps them, and back.
#include "connector/mysql/internal.h"

#include "base/names.h"
#include "type/datetime.h"

#include <stdlib.h>

// A longer key could pass max_sort_length, beyond which the server takes two for equal.
enum { MOST_KEY_LENGTH = 255, BINARY_CHARSET = 63, CHARACTER_BYTES = 4 };

// A column's type, from information_schema or from a result.
typedef struct MysqlType {
    const char *name;      // in lower case, without its size
    const char *collation; // NULL if it is not known
    int64_t length;        // in characters
    int32_t precision, scale;
    bool is_unsigned;
    bool has_scale; // a float that is compared within a tolerance
} MysqlType;

// `names` has spaces between them.
static bool is_one_of(const char *name, const char *names) {
    for (; *names; names += strspn(names, " ")) {
        Text word = {names, strcspn(names, " ")};
        if (text_equal(word, text_of(name)))
            return true;
        names += word.size;
    }
    return false;
}

static bool starts_with(const char *text, const char *start) {
    return text && strncmp(text, start, strlen(start)) == 0;
}

// Collations ignore letter case, accents or the spaces at the end, so text is compared as the bytes of its
// UTF-8.
static Form text_form(const MysqlType *type, const char *value, Arena *arena) {
    const char *converted = template_fill(arena, "CONVERT(@ USING utf8mb4)", value),
               *bytes = template_fill(arena, "CAST(@ AS BINARY)",
                                      starts_with(type->collation, "utf8") ? value : converted);
    bool is_indexed =
        type->collation && !strstr(type->collation, "nopad") && !is_one_of(type->name, "enum set");
    return (Form){.value = value,
                  .equal = bytes,
                  .order = bytes,
                  .like = template_fill(arena, "(@ COLLATE utf8mb4_bin)", converted),
                  .indexed = is_indexed ? value : NULL,
                  .collation = is_indexed ? type->collation : NULL,
                  .is_long = type->length > MOST_KEY_LENGTH,
                  .indexes_ascii_only = !starts_with(type->collation, "utf8mb4")};
}

static const Type *integer_type(const MysqlType *type, Arena *arena) {
    static const struct {
        const char *name;
        const Type *with_sign, *without;
    } integers[] = {{"tinyint", &type_tinyint, &type_smallint},
                    {"smallint", &type_smallint, &type_integer},
                    {"mediumint", &type_integer, &type_integer},
                    {"int", &type_integer, &type_bigint},
                    {"bigint", &type_bigint, NULL}};
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        if (strcmp(type->name, integers[i].name) == 0)
            return !type->is_unsigned    ? integers[i].with_sign
                   : integers[i].without ? integers[i].without
                                         : type_decimal(arena, 20, 0);
    return NULL;
}

static const Type *moment_type(const Database *database, const MysqlType *type, Arena *arena) {
    TRY(is_one_of(type->name, "date year time datetime timestamp"));
    if (is_one_of(type->name, "date year"))
        return &type_date;
    bool is_zoned = strcmp(type->name, "timestamp") == 0 && ((const Mysql *)database->own)->has_instants;
    return type_sized(arena,
                      is_zoned                          ? TYPE_TIMESTAMP_TZ
                      : strcmp(type->name, "time") == 0 ? TYPE_TIME
                                                        : TYPE_TIMESTAMP,
                      MIN(MAX(type->scale, 0), TIMESTAMP_MICROS_PRECISION));
}

static const Type *map_type(const Database *database, const MysqlType *type, StoredColumn *column,
                            Arena *arena) {
    const SqlDialect *dialect = database->kind->dialect;
    const char *name = type->name;
    Form *form = &column->form;
    const Type *mapped;
    if ((mapped = integer_type(type, arena))) {
        *form = form_of_type(dialect, mapped);
        form->number = dialect->integer_number;
    } else if ((mapped = moment_type(database, type, arena))) {
        *form = form_of_type(dialect, mapped);
        column->is_read_only = strcmp(name, "year") == 0;
        if (mapped->kind == TYPE_TIME) // MySQL 9.6 groups, joins and looks up equal times as different
            form->equal = NULL;
        else // the date of all zeros is null
            form->value = form->equal = form->order =
                column->is_read_only ? "MAKEDATE(NULLIF(@ + 0, 0), 1)" : "(CASE WHEN @ <> 0 THEN @ END)";
        form->indexed = mapped->kind != TYPE_TIME && !column->is_read_only ? "@" : NULL;
    } else if (strcmp(name, "decimal") == 0) {
        mapped = database_decimal_type(database, type->precision, type->scale, arena, form);
    } else if (is_one_of(name, "float double")) {
        mapped = *name == 'f' ? &type_real : &type_double;
        *form = type->has_scale ? (Form){.value = "@"} : form_of_type(dialect, mapped);
    } else if (strcmp(name, "bit") == 0) {
        *form =
            form_of_type(dialect, mapped = type->precision == 1 ? &type_boolean : type_decimal(arena, 20, 0));
        form->value = form->equal = form->order = "(@ + 0)";
        form->number = form->number ? template_fill(arena, dialect->integer_number, form->value) : NULL;
        column->is_irregular = true;
    } else if (is_one_of(name, "char varchar tinytext text mediumtext longtext enum set")) {
        *form = text_form(type, "@", arena);
        mapped = type->length >= UNBOUNDED_LENGTH
                     ? &type_varchar
                     : type_sized(arena,
                                  strcmp(name, "char") == 0 && type->length <= CHAR_MAX_LENGTH ? TYPE_CHAR
                                                                                               : TYPE_VARCHAR,
                                  (int32_t)type->length);
        if (mapped->kind == TYPE_CHAR)
            form->order = form->like = NULL;
    } else if (is_one_of(name, "binary varbinary tinyblob blob mediumblob longblob")) {
        *form = form_of_type(dialect, mapped = &type_varbinary);
        form->collation = "binary";
        form->is_long = type->length > MOST_KEY_LENGTH;
        column->is_irregular = true;
    } else if (strcmp(name, "json") == 0) {
        *form = form_of_type(dialect, mapped = &type_json);
    }
    return mapped;
}

static void add_column(const Database *database, StoredColumn column, const MysqlType *type, Arena *arena,
                       StoredColumns *out) {
    bool is_shape = strstr(type->name, "geom") || strstr(type->name, "point") ||
                    strstr(type->name, "linestring") || strstr(type->name, "polygon");
    column.def.type = map_type(database, type, &column, arena);
    column.is_read_only |= is_shape;
    Form as_text = text_form(&(MysqlType){.name = "", .length = UNBOUNDED_LENGTH},
                             is_shape ? "ST_AsText(@)" : "CAST(@ AS CHAR)", arena);
    database_add_column(database, column, type->name, as_text, arena, out);
}

static const char *field_type_name(const MYSQL_FIELD *field) {
    bool is_binary = field->charsetnr == BINARY_CHARSET;
    switch (field->type) {
    case MYSQL_TYPE_TINY: return "tinyint";
    case MYSQL_TYPE_SHORT: return "smallint";
    case MYSQL_TYPE_INT24: return "mediumint";
    case MYSQL_TYPE_LONG: return "int";
    case MYSQL_TYPE_LONGLONG: return "bigint";
    case MYSQL_TYPE_NEWDECIMAL: return "decimal";
    case MYSQL_TYPE_FLOAT: return "float";
    case MYSQL_TYPE_DOUBLE: return "double";
    case MYSQL_TYPE_BIT: return "bit";
    case MYSQL_TYPE_YEAR: return "year";
    case MYSQL_TYPE_DATE: return "date";
    case MYSQL_TYPE_TIME: return "time";
    case MYSQL_TYPE_DATETIME: return "datetime";
    case MYSQL_TYPE_TIMESTAMP: return "timestamp";
    case MYSQL_TYPE_JSON: return "json";
    case MYSQL_TYPE_GEOMETRY: return "geometry";
    case MYSQL_TYPE_STRING:
        return is_binary ? "binary" : field->flags & (ENUM_FLAG | SET_FLAG) ? "enum" : "char";
    default: return is_binary && field->type != MYSQL_TYPE_NULL ? "varbinary" : "varchar";
    }
}

// A length counts bytes of UTF-8, or a number's digits with its sign and point.
void mysql_add_field(const Database *database, const MYSQL_FIELD *field, Arena *arena, StoredColumns *out) {
    bool is_unsigned = field->flags & UNSIGNED_FLAG, is_decimal = field->type == MYSQL_TYPE_NEWDECIMAL;
    MysqlType type = {
        .name = field_type_name(field),
        .length = field->length >= UINT32_MAX / CHARACTER_BYTES
                      ? UNBOUNDED_LENGTH
                      : (int64_t)field->length / (field->charsetnr == BINARY_CHARSET ? 1 : CHARACTER_BYTES),
        .precision =
            (int32_t)MIN(field->length, 1000) - (is_decimal ? !is_unsigned + (field->decimals > 0) : 0),
        .scale = (int32_t)field->decimals,
        .is_unsigned = is_unsigned,
        .has_scale = true};
    add_column(database, (StoredColumn){.name = text_to_string(arena, text_of(field->name))}, &type, arena,
               out);
}

static int64_t number_in(const char *cell) { return cell ? strtoll(cell, NULL, 10) : 0; }

bool mysql_find_columns(Link *link, StoredTable *table, Arena *arena, Error *err) {
    enum { NAME, TYPE, FULL_TYPE, LENGTH, PRECISION, SCALE, IS_NULLABLE, COMMENT, COLLATION, FIELD_COUNT };
    Answer answer;
    TRY(link_run(
        link,
        template_fill(
            arena,
            "SELECT column_name, data_type, column_type, character_maximum_length, numeric_precision,"
            " coalesce(numeric_scale, datetime_precision), is_nullable, nullif(column_comment, ''), "
            "collation_name"
            " FROM information_schema.columns WHERE @ ORDER BY ordinal_position",
            mysql_table_condition(table, arena)),
        arena, &answer, err));
    for (uint32_t i = 0; i < answer_rows(&answer); i++) {
        const char *const *row = answer_row(&answer, i);
        if (answer.column_count != FIELD_COUNT || !row[NAME] || !row[TYPE] || !row[FULL_TYPE] ||
            !row[IS_NULLABLE])
            return database_fail(link->database, err, "its list of columns is malformed");
        MysqlType type = {.name = name_lower(arena, text_of(row[TYPE])),
                          .collation = row[COLLATION],
                          .length = number_in(row[LENGTH]),
                          .precision = (int32_t)number_in(row[PRECISION]),
                          .scale = (int32_t)number_in(row[SCALE]),
                          .is_unsigned = strstr(row[FULL_TYPE], " unsigned"),
                          .has_scale = row[SCALE]};
        add_column(link->database,
                   (StoredColumn){.name = row[NAME],
                                  .def = {.comment = row[COMMENT], .not_null = *row[IS_NULLABLE] == 'N'}},
                   &type, arena, &table->columns);
    }
    return true;
}

const char *mysql_store_column(StoredColumn *column, Arena *arena) {
    const Type *type = column->def.type;
    int32_t size = type->precision;
    switch (type->kind) {
    case TYPE_BOOLEAN:
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT:
    case TYPE_DOUBLE:
    case TYPE_DECIMAL:
    case TYPE_DATE:
    case TYPE_JSON: return type->name;
    case TYPE_REAL: return "float";
    case TYPE_CHAR:
    case TYPE_VARCHAR:
        return string_format(arena, "%s CHARACTER SET utf8mb4",
                             size <= MOST_KEY_LENGTH              ? type->name
                             : size < (1 << 16) / CHARACTER_BYTES ? "text"
                             : size < (1 << 24) / CHARACTER_BYTES ? "mediumtext"
                                                                  : "longtext");
    case TYPE_VARBINARY: column->is_irregular = true; return "longblob";
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_TZ:
        size = MIN(size, TIMESTAMP_MICROS_PRECISION);
        column->def.type = type_sized(arena, type->kind, size);
        // Unless it says NULL, an old server stores the present time in place of one.
        return string_format(arena, "%s(%d)%s",
                             type->kind == TYPE_TIME        ? "time"
                             : type->kind == TYPE_TIMESTAMP ? "datetime"
                                                            : "timestamp",
                             size, type->kind == TYPE_TIMESTAMP_TZ && !column->def.not_null ? " NULL" : "");
    default: return NULL;
    }
}
