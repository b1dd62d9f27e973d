// protocol/prepared.c: packing prepared statements.
#include "protocol/prepared.h"

#include "base/base64.h"

#include <zstd.h>

#define PREFIX "$zstd:"
enum { LONGEST_PLAIN_BYTES = 2048 };

const char *prepared_pack(Arena *arena, Text sql, Error *err) {
    if (sql.size <= LONGEST_PLAIN_BYTES && !memchr(sql.data, '\0', sql.size))
        return text_to_string(arena, sql);
    size_t capacity = ZSTD_compressBound(sql.size);
    char *frame = arena_alloc_raw(arena, capacity);
    size_t size = ZSTD_compress(frame, capacity, sql.data, sql.size, ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(size))
        return fail_null(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT, "Cannot compress the statement: %s",
                         ZSTD_getErrorName(size));
    char *packed = arena_alloc(arena, sizeof PREFIX + base64_size(size));
    base64_encode(stpcpy(packed, PREFIX), (Text){frame, size}, BASE64_URL);
    return packed;
}

static bool fail_damaged(Error *err) {
    return fail_with(err, ERR_GENERIC_USER_ERROR, "The client's copy of the prepared statement is damaged");
}

bool prepared_unpack(Arena *arena, const char *packed, size_t max_bytes, Text *out, Error *err) {
    *out = text_of(packed);
    if (strncmp(packed, PREFIX, strlen(PREFIX)) != 0)
        return true;
    char *frame = arena_alloc_raw(arena, out->size);
    const char *end = base64_decode(frame, text_of(packed + strlen(PREFIX)), BASE64_URL);
    // The codes for a size that is missing or unreadable are greater than any limit.
    unsigned long long size =
        end ? ZSTD_getFrameContentSize(frame, (size_t)(end - frame)) : ZSTD_CONTENTSIZE_ERROR;
    if (size > max_bytes)
        return fail_damaged(err);
    char *sql = arena_try_alloc(arena, size + 1, err);
    TRY(sql);
    sql[size] = '\0';
    *out = (Text){sql, size};
    return ZSTD_decompress(sql, size, frame, (size_t)(end - frame)) == size || fail_damaged(err);
}
