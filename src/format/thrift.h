// format/thrift.h: reading Thrift's compact protocol from a padded buffer.
// A fault sets `failed`, after which every struct is empty and every value zero; check it once, at the end.
//
//   for (ThriftField field = {0}; thrift_next(in, &field);)
//       if (field.id == 1) count = thrift_integer(in, field.type); else thrift_skip(in, field.type);
#pragma once
#include "format/bytes.h"

typedef enum ThriftType {
    THRIFT_STOP,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_BYTE,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID,
} ThriftType;

typedef struct Thrift {
    const uint8_t *at, *end;
    bool failed;
} Thrift;

typedef struct ThriftField {
    int32_t id;
    ThriftType type;
} ThriftField;

// Moves to a struct's next field; false at its end.
bool thrift_next(Thrift *in, ThriftField *field);
// Whether the value is a struct, whose fields then follow; anything else is a fault.
bool thrift_struct(Thrift *in, ThriftType type);
int64_t thrift_integer(Thrift *in, ThriftType type);
Text thrift_binary(Thrift *in, ThriftType type);
// The number of elements that follow, which is no more than the bytes that are left.
uint32_t thrift_list(Thrift *in, ThriftType type, ThriftType *element);
void thrift_skip(Thrift *in, ThriftType type);
