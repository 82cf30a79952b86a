// scope.c: merges the file scopes of the parts into one.
#include "frontend/clang/own_output.h"
#include "frontend/embed/embedding.h"

// ---- Identities ----

// A macro may make one declaration static in one part, and external in another.
static const char *place_of(Context *context, CXCursor declaration) {
    CXFileUniqueID file = {0};
    clang_getFileUniqueID(cursor_file(declaration), &file);
    return format(context, "%llu %llu %d %d", file.data[0], file.data[1],
                  cursor_span(declaration).start, clang_getCursorLinkage(declaration));
}

static const char *type_identity(Embedding *embedding, CXType type) {
    Context *context = embedding->context;
    Text identity = {.context = context};
    text_format(&identity, "%s %p", type_spelling(context, type),
                (const void *)read_plain_type(&embedding->program->types, type));
    if (type.kind != CXType_Enum)
        return text_string(&identity);
    CursorList constants = cursor_children(context, clang_getTypeDeclaration(type));
    FOR_EACH (CXCursor, constant, constants)
        text_format(&identity, " %s=%lld", cursor_name(context, *constant),
                    clang_getEnumConstantDeclValue(*constant));
    return text_string(&identity);
}

// Two declarations of a named type are the same if they read the same, wherever they stand.
static bool is_of_named_type(CXCursor declaration) {
    if (declaration.kind == CXCursor_EnumConstantDecl)
        return !clang_Cursor_isAnonymous(clang_getCursorSemanticParent(declaration));
    return is_tag_declaration(declaration) || declaration.kind == CXCursor_TypedefDecl;
}

const char *declaration_identity(Embedding *embedding, CXCursor declaration) {
    Context *context = embedding->context;
    if (!is_of_named_type(declaration))
        return place_of(context, declaration);
    if (declaration.kind == CXCursor_EnumConstantDecl)
        declaration = clang_getCursorSemanticParent(declaration);
    return type_identity(embedding, cursor_type(declaration));
}

// ---- What each part declares ----

// Whether it declares a system header's record, as `struct tm;` does if another part includes
// <time.h>.
static bool announces_system_record(Embedding *embedding, CXCursor declaration) {
    if (!is_tag_declaration(declaration))
        return false;
    const Record *record = declared_type(embedding, declaration)->record;
    return record && record->header && record->header->is_system;
}

static bool has_external_linkage(CXCursor declaration) {
    return (declaration.kind == CXCursor_VarDecl || declaration.kind == CXCursor_FunctionDecl) &&
           clang_getCursorLinkage(declaration) == CXLinkage_External;
}

// Tags and external names cannot be respelled, so the output can have only one definition of each.
static bool needs_one_definition(CXCursor declaration) {
    return (is_tag_declaration(declaration) || has_external_linkage(declaration)) &&
           clang_isCursorDefinition(declaration);
}

static void note_declaration(Embedding *embedding, const SourcePart *part, CXCursor declaration) {
    Identifier *identifier = identifier_of(embedding, declaration);
    NameBinding *binding = &identifier->bindings[part->index];
    if (declaration.kind == CXCursor_FieldDecl) {
        identifier->is_member = true;
    } else if (!cursor_is_from_user(declaration) ||
               announces_system_record(embedding, declaration)) {
        binding->is_in_system = true;
        binding->system_declaration = declaration;
    } else {
        bool is_external = has_external_linkage(declaration);
        if (!binding->spelling || is_external) {
            binding->spelling = identifier->text;
            binding->declaration = declaration;
            binding->identity = declaration_identity(embedding, declaration);
        }
        binding->is_defined |= needs_one_definition(declaration);
        binding->is_external |= is_external;
        identifier->is_external |= is_external;
    }
}

static void note_function_body(Embedding *embedding, SourcePart *part, CXCursor function) {
    Context *context = scratch_open(embedding->context);
    CursorList members = cursor_descendants(context, function, CXCursor_FieldDecl);
    FOR_EACH (CXCursor, member, members)
        identifier_of(embedding, *member)->is_member = true;
    CursorList parameters = cursor_arguments(context, function);
    FOR_EACH (CXCursor, parameter, parameters)
        identifier_of(embedding, *parameter)->is_parameter = true;
    CursorList uses = cursor_descendants(context, function, CXCursor_DeclRefExpr);
    FOR_EACH (CXCursor, use, uses) {
        CXCursor used = clang_getCursorReferenced(*use);
        if (has_external_linkage(used))
            identifier_of(embedding, used)->is_external = true;
    }
    CursorList variables = cursor_descendants(context, function, CXCursor_VarDecl);
    FOR_EACH (CXCursor, variable, variables) {
        identifier_of(embedding, *variable);
        if (clang_Cursor_getStorageClass(*variable) == CX_SC_Static)
            PUSH(embedding->context, embedding->local_statics,
                 ((LocalStatic){part, function, *variable}));
    }
    scratch_close(context);
}

static CursorList note_part(Embedding *embedding, SourcePart *part) {
    FOR_EACH (const Token, token, part->tokens)
        find_identifier(embedding, token->text);
    CursorList declared = {0};
    FOR_EACH (CXCursor, cursor, part->unit->declarations) {
        add_declared(embedding->context, &declared, *cursor);
        if (cursor->kind == CXCursor_MacroDefinition) {
            Identifier *macro = identifier_of(embedding, *cursor);
            *(cursor_is_from_user(*cursor) ? &macro->is_user_macro : &macro->is_system_macro) =
                true;
        } else if (cursor->kind == CXCursor_FunctionDecl && cursor_is_from_user(*cursor)) {
            note_function_body(embedding, part, *cursor);
        }
    }
    FOR_EACH (CXCursor, declaration, declared)
        note_declaration(embedding, part, *declaration);
    return declared;
}

// ---- What an earlier part declares too ----

static const NameBinding *same_in_earlier_part(const Identifier *identifier,
                                               const SourcePart *part) {
    const NameBinding *own = &identifier->bindings[part->index];
    for (const NameBinding *other = identifier->bindings; own->spelling && other < own; other++)
        if (other->spelling && strcmp(other->identity, own->identity) == 0)
            return other;
    return NULL;
}

bool repeats_definition(Embedding *embedding, const SourcePart *part, CXCursor declaration) {
    const Identifier *identifier = identifier_of(embedding, declaration);
    const NameBinding *own = &identifier->bindings[part->index];
    if (!own->spelling || !needs_one_definition(declaration))
        return false;
    for (const NameBinding *other = identifier->bindings; other < own; other++)
        if (other->is_defined && strcmp(other->identity, own->identity) == 0)
            return true;
    return false;
}

// ---- Spellings ----

static bool is_taken(const Embedding *embedding, const Identifier *identifier,
                     const SourcePart *part) {
    for (int i = 0; i < embedding->parts.count; i++)
        if (identifier->bindings[i].is_in_system ||
            (i < part->index && identifier->bindings[i].spelling))
            return true;
    return identifier->is_external || identifier->is_library || identifier->is_system_macro ||
           is_helper_name(embedding->context, identifier->text);
}

static void choose_spelling(Embedding *embedding, Identifier *identifier, const SourcePart *part) {
    NameBinding *binding = &identifier->bindings[part->index];
    if (!binding->spelling || binding->is_external)
        return;
    const NameBinding *earlier = same_in_earlier_part(identifier, part);
    binding->is_repeat = earlier && (is_of_named_type(binding->declaration) ||
                                     is_in_skipped_header(part, binding->declaration));
    if (earlier && binding->is_repeat)
        binding->spelling = earlier->spelling;
    else if (!binding->is_in_system && is_taken(embedding, identifier, part))
        binding->spelling = fresh_name(embedding, identifier->text);
}

void bind_names(Embedding *embedding) {
    find_ambiguous_includes(embedding);
    FOR_EACH (SourcePart, part, embedding->parts)
        choose_headers(embedding, part, note_part(embedding, part));
    FOR_EACH (SourcePart, part, embedding->parts)
        for (Identifier *next = embedding->identifiers; next; next = next->hh.next)
            choose_spelling(embedding, next, part);
    for (Identifier *next = embedding->identifiers; next; next = next->hh.next)
        reconcile_prototypes(embedding, next);
}

const char *spelling_in_output(Embedding *embedding, const SourcePart *part, CXCursor declaration) {
    const Identifier *hoisted = cursor_map_find(&embedding->hoisted, declaration);
    if (hoisted)
        return hoisted->text;
    if (!is_at_file_scope(declaration))
        return NULL;
    const Identifier *identifier = identifier_of(embedding, declaration);
    const char *spelling = identifier->bindings[part->index].spelling;
    return spelling ? spelling : identifier->text;
}

const char *tag_in_output(Embedding *embedding, const SourcePart *part, CXCursor declaration) {
    const char *spelling = spelling_in_output(embedding, part, declaration);
    if (!spelling || !has_tag(embedding->context, declaration))
        return spelling;
    const char *keyword = declaration.kind == CXCursor_UnionDecl ? "union" : "struct";
    return format(embedding->context, "%s %s",
                  declaration.kind == CXCursor_EnumDecl ? "enum" : keyword, spelling);
}
