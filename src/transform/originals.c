// originals.c: follows initialisers from an external global to a static function or static data.
//
// A route that is const all along can be read at any time. Any other may be changed as the program
// runs, so output reads it once before `main`, and keeps what it finds:
//
//   const struct shape *box = &box_methods;       static double (*original_area)(double);
//                                            =>   constructor: original_area = box->area;
#include "transform/originals.h"

#include "support/pointer_map.h"

// Each step adds an offset to a pointer, and loads the next pointer from there.
typedef struct {
    int64_t offset;
    const Type *loaded;
    bool is_constant; // The global that it loads from is.
} RouteStep;

typedef struct {
    bool is_sought;
    Global *start; // Null if there is no route.
    ARRAY(RouteStep) steps;
    int64_t overshoot; // How far into the target the last pointer leads.
    Global *kept;      // What holds the address, unless the route is const.
} TableRoute;

// ---- Finding a route ----

typedef struct {
    Context *context;
    const Value *target;
    bool must_be_const;
    PointerSet *seen;
    TableRoute *route;
} RouteSearch;

static bool search_global(RouteSearch *search, const Global *global, int64_t offset);

static bool search_pointer(RouteSearch *search, RouteStep step, const Initializer *initializer) {
    const Value *address = initializer->value;
    PUSH(search->context, search->route->steps, step);
    search->route->overshoot = initializer->offset;
    if (address == search->target || (address->kind == VALUE_GLOBAL &&
                                      search_global(search, address->global, -initializer->offset)))
        return true;
    search->route->steps.count--;
    return false;
}

static bool search_part(RouteSearch *search, const Type *type, const Initializer *initializer,
                        int64_t offset, bool is_constant) {
    if (!initializer || !type_holds_address(type))
        return false;
    if (is_pointer(type))
        return initializer->value &&
               search_pointer(search, (RouteStep){offset, type->plain, is_constant}, initializer);
    for (int i = 0; i < initializer->parts.count; i++) {
        const Field *field = type->record ? type->record->fields.items[i] : NULL;
        if (search_part(
                search, field ? field->declared : type->element, initializer->parts.items[i],
                offset + (field ? field->offset : i * type_size(type->element)), is_constant))
            return true;
    }
    return false;
}

static bool search_global(RouteSearch *search, const Global *global, int64_t offset) {
    return global->is_defined && (global->is_constant || !search->must_be_const) &&
           type_holds_address(global->declared) &&
           pointer_set_add(search->context, &search->seen, global) &&
           search_part(search, global->declared, global->initializer, offset, global->is_constant);
}

static bool find_route(const Module *module, const Value *target, bool must_be_const,
                       TableRoute *route) {
    RouteSearch search = {module->context, target, must_be_const, .route = route};
    FOR_EACH (Global *const, global, module->globals)
        if ((*global)->linkage != LINKAGE_INTERNAL && search_global(&search, *global, 0)) {
            route->start = *global;
            return true;
        }
    return false;
}

// ---- Reading it ----

static const char *name_of(const Value *address) {
    return address->kind == VALUE_GLOBAL ? address->global->name : address->function->name;
}

static Value *cell_of(Builder *b, Value *pointer, RouteStep step) {
    Value *start = ir_convert(b, pointer, ir_pointer_type(b, TYPE_CHAR));
    return ir_index(b, start, ir_integer(b->module, ir_type(b, TYPE_OFFSET), step.offset));
}

// The load is volatile, or it would be folded to the address of the copy.
static Value *take_step(Builder *b, Value *pointer, RouteStep step) {
    Value *cell = cell_of(b, pointer, step);
    Value *loaded = ir_load(b, ir_convert(b, cell, type_pointer(b->module->types, step.loaded)));
    loaded->op->flags = OP_VOLATILE;
    return loaded;
}

// A shared library may be loaded when the route has long been changed.
static void require_unchanged(Builder *b, const TableRoute *route, Value *cell) {
    ir_fail_if(
        b, ir_unary(b, OP_IS_OLDER, ir_convert(b, cell, ir_pointer_type(b, TYPE_VOID))),
        format(b->module->context,
               "'%s' leads outside this shared library, and may have been changed before "
               "that was loaded",
               route->start->name),
        "link the output with the file that defines it; or, if it is never changed so early, "
        "compile with -DADC_TRUST_TABLES");
}

static Function *setup_function(Module *module, const TableRoute *route, const Value *target) {
    const Type *signature =
        type_function(module->types, type_basic(module->types, TYPE_VOID), (TypeList){0}, false);
    Function *setup = module_add_function(
        module, format(module->context, "find_%s", name_of(target)), LINKAGE_INTERNAL, signature);
    setup->flags = FUNCTION_RUNS_AT_START;
    setup->comment =
        format(module->context, "Notes where the original of %s lies.", name_of(target));
    ir_function_address(module, setup);
    setup->body = region_new(module);
    Builder b = builder_at_end(module, setup->body);
    ir_yield(&b, (ValueList){0});
    b = builder_at_end(module, setup->body);
    b.location = route->start->location;
    Value *pointer = ir_global_address(module, route->start);
    FOR_EACH (const RouteStep, step, route->steps) {
        Value *holder = pointer;
        pointer = take_step(&b, holder, *step);
        b = builder_if_nonzero(&b, pointer);
        if (!step->is_constant)
            require_unchanged(&b, route, cell_of(&b, holder, *step));
    }
    ir_store(&b, ir_global_address(module, route->kept), pointer);
    return setup;
}

static const TableRoute *route_to(Module *module, const Value *target) {
    static const MemoTable routes = {sizeof(TableRoute)};
    TableRoute *route = side_record(module, &routes, target);
    if (route->is_sought)
        return route;
    route->is_sought = true;
    if (find_route(module, target, true, route) || module->target.dialect != DIALECT_C ||
        !find_route(module, target, false, route))
        return route;
    route->kept = module_add_global(module, format(module->context, "original_%s", name_of(target)),
                                    LINKAGE_INTERNAL, LAST(route->steps).loaded);
    route->kept->setup = setup_function(module, route, target);
    return route;
}

static Value *read_route(Builder *b, const TableRoute *route) {
    if (route->kept)
        return ir_load(b, ir_global_address(b->module, route->kept));
    Value *pointer = route->start ? ir_global_address(b->module, route->start) : NULL;
    FOR_EACH (const RouteStep, step, route->steps)
        pointer = take_step(b, pointer, *step);
    return pointer;
}

Value *original_function(Builder *b, Function *function) {
    if (function->linkage != LINKAGE_INTERNAL || function->linking.embedded_name)
        return NULL;
    return read_route(b, route_to(b->module, ir_function_address(b->module, function)));
}

Value *original_data(Builder *b, Global *global) {
    Value *address = ir_global_address(b->module, global);
    if (global->linkage != LINKAGE_INTERNAL || global->linking.embedded_name ||
        global->is_constant || global->is_shadow)
        return address;
    const TableRoute *route = route_to(b->module, address);
    if (!route->start)
        return address;
    Value *inside = ir_convert(b, read_route(b, route), ir_pointer_type(b, TYPE_CHAR));
    return ir_convert(b, ir_index(b, inside, ir_int(b, -route->overshoot)), address->type);
}
