// vector/row_buffer.h: rows that are kept: flat columns that own their values and grow.
// Integer columns are as narrow as what they hold allows, and carry bounds.
#pragma once
#include "vector/page.h"
#include "vector/sort.h"

typedef struct RowBuffer {
    TypeList types; // borrowed
    uint32_t row_count, capacity;
    Vector *columns; // appending may move their values
    struct ColumnBlocks *blocks;
    Arena *arena; // owns all of it
    Arena *strings;
    bool borrows_strings; // its owner may set it, while what is appended outlasts the buffer
} RowBuffer;

typedef LIST(RowBuffer *) RowBuffers;

RowBuffer *row_buffer_create(Budget *budget, TypeList types);
void row_buffer_destroy(RowBuffer *buffer); // takes NULL
// One that dies with `owner`.
RowBuffer *row_buffer_in(Arena *owner, TypeList types);
RowBuffer *row_buffer_give(Arena *owner, RowBuffer *buffer); // makes it such a one
void row_buffers_destroy(RowBuffers *buffers);
// An empty list whose buffers die with `owner`.
RowBuffers *row_buffers_in(Arena *owner);
// Appends a page to the last buffer, or to a new one once that has `most_rows`.
MUST_USE bool row_buffers_append(RowBuffers *buffers, Arena *owner, TypeList types, const Page *page,
                                 uint32_t most_rows, Arena *scratch, Error *err);
// Forgets the rows, and keeps their room.
void row_buffer_clear(RowBuffer *buffer);
// What its rows take, without the spare room.
size_t row_buffer_size_bytes(const RowBuffer *buffer);

// Appends `rows` of vectors that are not lazy. `scratch` takes a few pages' worth.
MUST_USE bool row_buffer_append(RowBuffer *buffer, const Vector *const *columns, Rows rows, Arena *scratch,
                                Error *err);
// Appends a page, loading it first.
MUST_USE bool row_buffer_append_page(RowBuffer *buffer, const Page *page, Arena *scratch, Error *err);
// A buffer of just the right size with `rows` of `source`, of any number.
MUST_USE RowBuffer *row_buffer_gather(const RowBuffer *source, Rows rows, Error *err);
// Sorts the rows by their first columns. It takes the room of one more column; long strings do not move.
MUST_USE bool row_buffer_sort(RowBuffer *buffer, const SortOrder *orders, uint32_t key_count, Error *err);
// A view of rows from `first` on: at most `count`, and at most a page.
Page *row_buffer_page(Arena *arena, const RowBuffer *buffer, uint32_t first, uint32_t count);

// Makes room for the rows of all `parts`, in their first `types.count` columns. row_buffer_place() then fills
// it, from any thread. Long strings stay in the parts' string arenas.
MUST_USE RowBuffer *row_buffer_plan_merge(Budget *budget, TypeList types, RowBuffers parts, Error *err);
void row_buffer_place(RowBuffer *target, const Page *page, const uint32_t *positions, Arena *scratch);
// Frees all but the strings, which other buffers may still point to.
void row_buffer_keep_only_strings(RowBuffer *buffer);

// Rows in buffers of at most `part_rows` each, whose size is known without a walk.
typedef struct RowParts {
    RowBuffers *buffers;
    Arena *owner;
    TypeList types;
    uint32_t part_rows;
    size_t full_bytes; // of all but the last
} RowParts;

RowParts row_parts_in(Arena *owner, TypeList types, uint32_t part_rows);
MUST_USE bool row_parts_append(RowParts *parts, const Page *page, Arena *scratch, Error *err);
size_t row_parts_size_bytes(const RowParts *parts);
void row_parts_clear(RowParts *parts);
