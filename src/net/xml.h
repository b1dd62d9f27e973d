// net/xml.h: the small XML documents that AWS's services answer with.
#pragma once
#include "base/text.h"

typedef struct XmlNode {
    const char *name;
    TextBuffer text;
    LIST(struct XmlNode *) children;
    struct XmlNode *parent;
} XmlNode;

// The root element. NULL if the document is malformed, deeply nested or has a DTD.
const XmlNode *xml_parse(Arena *arena, Text document);
// Both take NULL, and give NULL if there is no element of that name: `node`, or the first at any depth in it.
const XmlNode *xml_find(const XmlNode *node, const char *name);
const char *xml_text(const XmlNode *node, const char *name);
