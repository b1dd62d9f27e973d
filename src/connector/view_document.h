// connector/view_document.h: a view as the JSON object in which Trino stores one.
#pragma once
#include "spi/connector.h"

#include <jansson.h>

// The object dies with the arena.
MUST_USE json_t *view_to_document(const Table *view, Arena *arena, Error *err);
// It borrows the object's strings. `json` may be NULL, and `name` is for messages.
MUST_USE Table *view_of_document(const json_t *json, const char *name, Arena *arena, Error *err);
bool document_is_view(const json_t *json);
