// type/type_codec.h: a type in a message between nodes.
#pragma once
#include "base/codec.h"
#include "type/type.h"

// It may be NULL. One that cannot be read fails the codec, and becomes unknown.
void type_codec(Codec *codec, const Type **type);
