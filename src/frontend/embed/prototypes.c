// prototypes.c: reconciles files that give one external function different prototypes.
//
// Old code may declare `void *` where the definition has `double *`. A linker does not mind, but
// one file cannot say both. So the odd prototype gets a name and a function of its own, which
// passes its arguments on.
#include "frontend/embed/embedding.h"

static const Type *prototype_of(Embedding *embedding, const NameBinding *binding) {
    if (!binding->is_external || binding->declaration.kind != CXCursor_FunctionDecl)
        return NULL;
    const Type *type =
        read_plain_type(&embedding->program->types, cursor_type(binding->declaration));
    return type->is_variadic ? NULL : type;
}

// The definition, or else the first prototype.
static const NameBinding *authority(Embedding *embedding, const Identifier *identifier) {
    const NameBinding *found = NULL;
    for (int i = 0; i < embedding->parts.count; i++) {
        const NameBinding *binding = &identifier->bindings[i];
        if (prototype_of(embedding, binding) && (!found || binding->is_defined))
            found = binding;
    }
    return found;
}

static bool is_passed_alike(const Type *a, const Type *b) {
    return a == b || (is_data_pointer(a) && is_data_pointer(b));
}

static bool can_forward(const Type *from, const Type *to) {
    if (from->parameters.count != to->parameters.count)
        return false;
    for (int i = 0; i < from->parameters.count; i++)
        if (!is_passed_alike(from->parameters.items[i], to->parameters.items[i]))
            return false;
    return from->element->kind == TYPE_VOID || is_passed_alike(from->element, to->element);
}

// ---- Writing ----

static const char *cast_for(const Type *type) { return is_data_pointer(type) ? "(void *)" : ""; }

static void write_forwarder(Embedding *embedding, const NameBinding *binding, const char *callee) {
    Context *context = embedding->context;
    CXType written = cursor_type(binding->declaration);
    const Type *type = prototype_of(embedding, binding);
    Text parameters = {.context = context}, arguments = {.context = context};
    for (int i = 0; i < type->parameters.count; i++) {
        const char *comma = i ? ", " : "";
        text_format(&parameters, "%s%s adc_%d", comma,
                    type_spelling(context, clang_getArgType(written, (unsigned)i)), i);
        text_format(&arguments, "%s%sadc_%d", comma, cast_for(type->parameters.items[i]), i);
    }
    text_format(&embedding->forwarders, "%s %s(%s) { %s%s%s(%s); }\n",
                type_spelling(context, clang_getResultType(written)), binding->spelling,
                type->parameters.count ? text_string(&parameters) : "void",
                type->element->kind == TYPE_VOID ? "" : "return ", cast_for(type->element), callee,
                text_string(&arguments));
}

// ---- Choosing ----

// Whether two prototypes are the same. Plain types have lost their qualifiers, so pointers are
// compared by their spellings.
static bool agree(Embedding *embedding, const NameBinding *a, const NameBinding *b) {
    Context *context = embedding->context;
    const Type *type = prototype_of(embedding, a);
    if (type != prototype_of(embedding, b))
        return false;
    for (unsigned i = 0; i < (unsigned)type->parameters.count; i++) {
        CXType left = clang_getArgType(cursor_type(a->declaration), i);
        CXType right = clang_getArgType(cursor_type(b->declaration), i);
        if (left.kind == CXType_Pointer &&
            strcmp(type_spelling(context, left), type_spelling(context, right)) != 0)
            return false;
    }
    return true;
}

static const char *earlier_spelling(Embedding *embedding, const Identifier *identifier,
                                    const NameBinding *binding) {
    for (const NameBinding *other = identifier->bindings; other < binding; other++)
        if (other->is_forwarded && agree(embedding, binding, other))
            return other->spelling;
    return NULL;
}

void reconcile_prototypes(Embedding *embedding, Identifier *identifier) {
    const NameBinding *real = authority(embedding, identifier);
    for (int i = 0; real && i < embedding->parts.count; i++) {
        NameBinding *binding = &identifier->bindings[i];
        const Type *type = prototype_of(embedding, binding);
        if (!type || binding->is_defined || agree(embedding, binding, real) ||
            !can_forward(type, prototype_of(embedding, real)))
            continue;
        binding->spelling = earlier_spelling(embedding, identifier, binding);
        binding->is_forwarded = true;
        if (binding->spelling)
            continue;
        binding->spelling =
            fresh_name(embedding, format(embedding->context, "%s_as_declared", identifier->text));
        write_forwarder(embedding, binding, identifier->text);
    }
}
