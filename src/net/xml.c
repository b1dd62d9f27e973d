// net/xml.c: a tree from Expat's events.
#include "net/xml.h"

#include <expat.h>
#include <limits.h>

enum { MAX_DEPTH = 32 };

typedef struct Builder {
    Arena *arena;
    XML_Parser parser;
    XmlNode *open;
    uint32_t depth;
} Builder;

static void start_element(void *context, const char *name, UNUSED const char **attributes) {
    Builder *builder = context;
    XmlNode *node = ARENA_NEW(builder->arena, XmlNode);
    *node = (XmlNode){
        text_to_string(builder->arena, text_of(name)), {.arena = builder->arena}, .parent = builder->open};
    LIST_PUSH(builder->arena, &builder->open->children, node);
    builder->open = node;
    if (++builder->depth > MAX_DEPTH || !budget_check(arena_budget(builder->arena), &(Error){0}))
        XML_StopParser(builder->parser, XML_FALSE);
}

static void end_element(void *context, UNUSED const char *name) {
    Builder *builder = context;
    builder->open = builder->open->parent;
    builder->depth--;
}

static void add_text(void *context, const char *data, int size) {
    buffer_append(&((Builder *)context)->open->text, (Text){data, (size_t)size});
}

static void refuse_doctype(void *context, UNUSED const char *name, UNUSED const char *system_id,
                           UNUSED const char *public_id, UNUSED int has_subset) {
    XML_StopParser(((Builder *)context)->parser, XML_FALSE);
}

const XmlNode *xml_parse(Arena *arena, Text document) {
    // While S3 completes an upload, it sends spaces to keep the connection alive.
    while (document.size && strchr(" \r\n", *document.data))
        document = (Text){document.data + 1, document.size - 1};
    XmlNode *top = ARENA_NEW(arena, XmlNode);
    top->text.arena = arena;
    Builder builder = {arena, XML_ParserCreate(NULL), top, 0};
    TRY(builder.parser);
    XML_SetUserData(builder.parser, &builder);
    XML_SetElementHandler(builder.parser, start_element, end_element);
    XML_SetCharacterDataHandler(builder.parser, add_text);
    XML_SetStartDoctypeDeclHandler(builder.parser, refuse_doctype);
    bool ok = document.size < INT_MAX &&
              XML_Parse(builder.parser, document.data, (int)document.size, XML_TRUE) == XML_STATUS_OK;
    XML_ParserFree(builder.parser);
    return ok ? top->children.items[0] : NULL;
}

const XmlNode *xml_find(const XmlNode *node, const char *name) {
    if (!node || strcmp(node->name, name) == 0)
        return node;
    FOR_EACH (child, node->children) {
        const XmlNode *found = xml_find(child, name);
        if (found)
            return found;
    }
    return NULL;
}

const char *xml_text(const XmlNode *node, const char *name) {
    node = xml_find(node, name);
    return node ? buffer_string(&node->text) : NULL;
}
