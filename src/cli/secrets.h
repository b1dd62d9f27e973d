// cli/secrets.h: passwords and keys in statements as people type them, which need not parse.
#pragma once
#include "base/text.h"

// Whether it is a CREATE CATALOG that spells one out.
bool secrets_configure_catalog(Arena *arena, Text sql);
// With stars for what base/redact.h hides, and for any other property that is named like a secret.
Text secrets_hide(Arena *arena, Text sql);
