// vector/arrow_export.h: from SQL types to Arrow schemas, and from pages to Arrow record batches.
// What is exported owns its memory, is charged to no budget, and may be released on any thread at any time.
// docs/library.md has the table of types.
#pragma once
#include "vector/arrow_abi.h"
#include "vector/page.h"

typedef struct ArrowSchema ArrowSchema;
typedef struct ArrowArray ArrowArray;
typedef struct ArrowArrayStream ArrowArrayStream;

// Of any of the three, unless it holds nothing.
#define ARROW_RELEASE(object) ((object)->release ? (object)->release(object) : (void)0)

// A struct with a child for each of the fields of `row`, which may have none.
void arrow_export_schema(const Type *row, ArrowSchema *out);
// Whether Arrow has no type for its values, so that they go as their text.
bool arrow_takes_text_of(const Type *type);
// Of a second, in the unit of a time or a timestamp: 3, 6 or 9.
static inline int32_t arrow_fraction_digits(const Type *type) { return MAX(type->precision + 2, 3) / 3 * 3; }

// An array with zeroed buffers and children. Its `private_data` is an arena that dies with it.
ArrowArray arrow_array_new(int64_t length, uint32_t buffer_count, uint32_t child_count);

// Gathers pages into large batches. One thread uses it at a time.
typedef struct ArrowBatcher ArrowBatcher;
typedef void ArrowTaker(void *context, ArrowArray batch); // which it then owns

// A batch ends at 122,880 rows, or with the page that takes it past `most_bytes`. It dies with `owner`.
ArrowBatcher *arrow_batcher_create(Arena *owner, TypeList types, size_t most_bytes, ArrowTaker *take,
                                   void *context);
// The page need not be loaded. After a failure, it takes no more.
MUST_USE bool arrow_batcher_append(ArrowBatcher *batcher, const Page *page, Error *err);
void arrow_batcher_flush(ArrowBatcher *batcher); // gives no batch without rows
