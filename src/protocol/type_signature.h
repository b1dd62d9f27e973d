// protocol/type_signature.h: a result column's type, as each dialect names and describes it.
#pragma once
#include "protocol/headers.h"

// Appends the fields "type" and "typeSignature".
void type_signature_append(TextBuffer *out, const Type *type, Dialect dialect);
