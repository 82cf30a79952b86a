// references.c: tells the module how generated code can refer to what the embedded text declares.
#include "frontend/embed/embedding.h"

static bool has_name(const Record *record) {
    bool is_system = record->header && record->header->is_system;
    return record->embedded_name || (is_system && (record->tag || record->typedef_name));
}

// Embedded output has a tape type of its own, so generated code repeats what is declared with that.
static bool has_tape(const Type *type) {
    FOR_EACH (const Type *const, parameter, type->parameters)
        if ((*parameter)->kind == TYPE_TAPE)
            return true;
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        if (type->record->fields.items[i]->declared->kind == TYPE_TAPE)
            return true;
    return false;
}

static void reach_records(Context *context, const Type *type, const char *object);

static void reach_members(Context *context, const Record *record, const char *object) {
    FOR_EACH (Field *const, item, record->fields) {
        const Field *field = *item;
        if (field->name)
            reach_records(context, field->declared, format(context, "%s.%s", object, field->name));
        else if (field->declared->kind == TYPE_RECORD)
            reach_members(context, field->declared->record, object);
    }
}

// A record that has no name at file scope can still be named as the type of an object.
static void reach_records(Context *context, const Type *type, const char *object) {
    if (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY) {
        reach_records(context, type->element, format(context, "%s[0]", object));
    } else if (type->kind == TYPE_RECORD && type->record->is_complete && !has_name(type->record) &&
               !type->record->embedded_object) {
        type->record->embedded_object = object;
        reach_members(context, type->record, object);
    }
}

static const char *object_of_type(Context *context, const char *type) {
    return format(context, "((%s *)0)[0]", type);
}

static void name_tag(Embedding *embedding, const SourcePart *part, CXCursor declaration) {
    Record *record = declared_type(embedding, declaration)->record;
    if (record && !has_name(record) && !has_tape(declared_type(embedding, declaration)))
        record->embedded_name = tag_in_output(embedding, part, declaration);
}

static void name_typedef(Embedding *embedding, CXCursor declaration, const char *spelling) {
    Context *context = embedding->context;
    const Type *type = read_type(&embedding->program->types, clang_getCursorType(declaration));
    if (type->name)
        PUSH(context, embedding->source.typedefs, ((Typedef){type->name, spelling, type->named}));
    reach_records(context, type, object_of_type(context, spelling));
}

// A function whose declarations are all inline has no definition to link to, so it is copied.
static void name_symbol(Embedding *embedding, CXCursor declaration, const char *spelling) {
    const Symbol *symbol = program_symbol(embedding->program, declaration);
    if (symbol->function && !has_tape(symbol->function->signature) &&
        (!symbol->is_external || symbol->function->linkage == LINKAGE_EXTERNAL))
        symbol->function->linking.embedded_name =
            symbol->is_external ? cursor_name(embedding->context, declaration) : spelling;
    if (symbol->global) {
        symbol->global->linking.embedded_name = spelling;
        reach_records(embedding->context, symbol->global->declared, spelling);
    }
}

static void name_declaration(Embedding *embedding, const SourcePart *part, CXCursor declaration) {
    Context *context = embedding->context;
    const char *spelling = spelling_in_output(embedding, part, declaration);
    if (declaration.kind == CXCursor_TypedefDecl) {
        name_typedef(embedding, declaration, spelling);
    } else if (declaration.kind == CXCursor_VarDecl || declaration.kind == CXCursor_FunctionDecl) {
        name_symbol(embedding, declaration, spelling);
    } else if (is_tag_declaration(declaration)) {
        const Record *record = declared_type(embedding, declaration)->record;
        if (record && record->embedded_name)
            reach_members(context, record, object_of_type(context, record->embedded_name));
    }
}

void name_in_module(Embedding *embedding, const SourcePart *part, CursorList declarations) {
    CursorList declared = {0};
    FOR_EACH (CXCursor, cursor, declarations)
        if (clang_isDeclaration(cursor->kind) && cursor_is_from_user(*cursor))
            add_declared(embedding->context, &declared, *cursor);
    FOR_EACH (CXCursor, declaration, declared)
        if (is_tag_declaration(*declaration))
            name_tag(embedding, part, *declaration);
    FOR_EACH (CXCursor, declaration, declared)
        name_declaration(embedding, part, *declaration);
}
