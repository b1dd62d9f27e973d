// connector/hive/splits.c: cuts the listed files into splits, each of which says how to read it on any node.
#include "connector/files/partition_path.h"
#include "connector/hive/table.h"

typedef struct HiveSplits {
    SplitSource source;
    const HiveTable *table;
    Arena *arena;
    uint32_t partition, file; // the next to be cut
    Split split;              // the last; its `first` is a share of the file, and `count` how many there are
} HiveSplits;

static void details_codec(Codec *codec, Entry *file, PartitionLayout *layout) {
    CODEC_FIELD(codec, file->size_bytes);
    CODEC_FIELD(codec, file->version);
    CODEC_FIELD(codec, file->modified_s);
    CODEC_FIELD(codec, layout->format);
    CODEC_FIELD(codec, layout->match);
    options_codec(codec, &layout->options);
    CODEC_LIST(codec, &layout->spellings);
    for (uint32_t i = 0; i < layout->spellings.count; i++) {
        codec_string(codec, &layout->spellings.items[i]);
        codec->failed |= !layout->spellings.items[i];
    }
}

static bool start_file(HiveSplits *splits) {
    const HiveTable *table = splits->table;
    for (; splits->partition < table->partitions.count; splits->partition++, splits->file = 0) {
        Partition partition = table->partitions.items[splits->partition];
        if (splits->file == partition.files.count ||
            !hive_partition_may_match(table, splits->source.scan, partition.values))
            continue;
        Entry file = partition.files.items[splits->file++];
        Codec codec = codec_writer(splits->arena);
        details_codec(&codec, &file, &partition.layout);
        splits->split = (Split){.location = file.name,
                                .count = file_share_count(file.size_bytes),
                                .details = buffer_text(&codec.out)};
        return true;
    }
    return false;
}

static bool next_split(SplitSource *source, Split *split, bool *found, UNUSED Error *err) {
    HiveSplits *splits = (HiveSplits *)source;
    *found = ++splits->split.first < splits->split.count || start_file(splits);
    *split = splits->split;
    return true;
}

SplitSource *hive_splits(const Table *table, Arena *arena, UNUSED Error *err) {
    HiveSplits *splits = ARENA_NEW(arena, HiveSplits);
    *splits = (HiveSplits){
        .source.next = next_split, .table = (const HiveTable *)table, .arena = arena_child(arena)};
    return &splits->source;
}

static bool is_format(uint32_t number) {
    for (uint32_t i = 0; i < number; i++)
        TRY(hive_formats[i].name);
    return hive_formats[number].name;
}

bool hive_resolve(const FileTable *base, const Scan *scan, const Split *split, Arena *arena, SplitPlan *plan,
                  Error *err) {
    const HiveTable *table = (const HiveTable *)base;
    Codec codec = codec_reader(arena, split->details);
    Entry file = {0};
    PartitionLayout layout = {0};
    details_codec(&codec, &file, &layout);
    if (codec.failed || !plan->path || !is_format(layout.format) || layout.match > MATCH_POSITION ||
        layout.spellings.count != table->first_fact - table->first_key)
        return fail_with(err, ERR_SERIALIZATION_ERROR, "A split of a Hive table is malformed");
    plan->format = hive_formats[layout.format].format;
    plan->options = layout.options;
    plan->declared = plan->format->counts_rows ? (FileFields){0} : table->declared;
    plan->size_bytes = file.size_bytes;
    plan->modified_s = file.modified_s;
    // A local file's version differs from one machine's mount to another's.
    plan->file_version = table->stored || storage_is_remote(base->storage, plan->path) ? file.version : 0;
    plan->share = (uint32_t)split->first;
    plan->share_count = (uint32_t)split->count;
    plan->column_match = layout.match;
    for (uint32_t i = 0; i < scan->column_count; i++) {
        uint32_t position = scan->columns[i];
        const ColumnDef *column = &base->table.columns.items[position];
        ColumnOrigin *origin = &plan->columns[i];
        *origin = (ColumnOrigin){.kind = position < table->first_key ? FROM_FILE : FROM_CONSTANT,
                                 .position = position};
        if (position == table->first_fact)
            origin->value.text = text_of(plan->path);
        else if (position > table->first_fact)
            origin->value.integer = file.size_bytes;
        else if (position >= table->first_key)
            TRY(partition_value_parse(arena, column->name, column->type,
                                      text_of(layout.spellings.items[position - table->first_key]),
                                      &origin->value, err));
    }
    return true;
}
