// type/type_codec.h: a type in a message between nodes.
#pragma once
#include "base/codec.h"
#include "type/value.h"

// It may be NULL. One that cannot be read fails the codec, and becomes unknown.
void type_codec(Codec *codec, const Type **type);
void value_codec(Codec *codec, const Type *type, Value *value);
