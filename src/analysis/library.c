// library.c: what the C library's functions do, as far as derivatives are concerned.
//
// A function that is not listed is assumed to do the worst that its origin allows.
#include "analysis/library.h"

#include "analysis/mpi_calls.h"
#include "analysis/views.h"
#include "support/text.h"

#include <string.h>

enum {
    SELF_CONTAINED = 0,
    READS_FILE = LIBRARY_WRITES_VARIADIC | LIBRARY_READS_STATE,
    ANY_SYSTEM = READS_FILE | LIBRARY_WRITES_STATE | LIBRARY_KEEPS_POINTERS,
    ANYTHING = ANY_SYSTEM | LIBRARY_USES_GLOBALS,
};

typedef struct {
    unsigned traits;
    const char *names; // Each is followed by a space. One that ends in `*` is a prefix.
} Family;

static const Family families[] = {
    {LIBRARY_READS_STATE | LIBRARY_KEEPS_POINTERS, "strtok "},
    {SELF_CONTAINED, "printf vprintf puts putchar perror fflush fopen fclose feof ferror rewind "
                     "fseek ftell remove tmpfile sprintf snprintf vsprintf vsnprintf "},
    {SELF_CONTAINED, "str* wcs* ato* memcmp memchr bsearch div ldiv lldiv getenv tolower "
                     "toupper __ctype_* __errno_location __builtin_* __fpclassify* nan nanf nanl "},
    {SELF_CONTAINED, "exit _exit _Exit quick_exit abort __assert* "},
    {SELF_CONTAINED, "rand rand_r srand random srandom drand48 erand48 lrand48 mrand48 srand48 "
                     "arc4random* getpid "},
    {SELF_CONTAINED, "time clock clock_gettime gettimeofday timespec_get difftime getrusage "
                     "localtime* gmtime* ctime sleep usleep nanosleep omp_get_* omp_set_* "
                     "fegetround feclearexcept fetestexcept feraiseexcept "},
    {SELF_CONTAINED, "pthread_mutex_* pthread_rwlock_* pthread_spin_* mtx_* "},
    {SELF_CONTAINED, "MPI_Abort MPI_Barrier MPI_Cart* MPI_Dims_create MPI_Error_* MPI_Finalize* "
                     "MPI_Get_count MPI_Get_elements MPI_Get_processor_name MPI_Get_version "
                     "MPI_Group_* MPI_Init* MPI_Op_* MPI_Query_thread MPI_Status_* MPI_Wti* "},
    {SELF_CONTAINED, "MPI_Comm_compare MPI_Comm_create MPI_Comm_dup MPI_Comm_group "
                     "MPI_Comm_rank MPI_Comm_size MPI_Comm_split* MPI_Comm_test_inter "
                     "MPI_Type_com* MPI_Type_con* MPI_Type_create_* MPI_Type_free MPI_Type_size "
                     "MPI_Type_indexed MPI_Type_vector "},
    {LIBRARY_WRITES_VARIADIC, "sscanf "},
    {LIBRARY_TAKES_BYTES, "qsort setvbuf "},
    {LIBRARY_WRITES_STATE, "fprintf vfprintf dprintf fputs fputc putc "},
    {LIBRARY_WRITES_STATE | LIBRARY_TAKES_BYTES, "fwrite write "},
    {READS_FILE, "scanf fscanf fgets "},
    {READS_FILE | LIBRARY_TAKES_BYTES, "fread read "},
    {READS_FILE | LIBRARY_GIVES_BYTE, "fgetc getc getchar "},
};

static bool lists(const char *names, const char *name, bool with_prefixes) {
    for (const char *word = names; *word; word = strchr(word, ' ') + 1) {
        size_t length = strcspn(word, "* ");
        if (strncmp(word, name, length) == 0 &&
            (word[length] == '*' ? with_prefixes : name[length] == '\0'))
            return true;
    }
    return false;
}

static bool prints_to_terminal(const Op *call) {
    for (int i = 1; i < call->operands.count; i++) {
        const Op *load = ir_defined_by(op_operand(call, i), OP_LOAD);
        if (load && op_operand(load, 0)->kind == VALUE_GLOBAL &&
            lists("stdout stderr ", op_operand(load, 0)->global->name, false))
            return true;
    }
    return false;
}

static bool is_from_system(const Function *callee) {
    return callee && callee->header && callee->header->is_system;
}

// Old code declares the C library's functions itself, so an exact name counts wherever it is.
static const Family *family_of(const Function *callee) {
    if (!callee || callee->refusal)
        return NULL;
    for (int i = 0; i < COUNT_OF(families); i++)
        if (lists(families[i].names, callee->name, is_from_system(callee)))
            return &families[i];
    return NULL;
}

bool is_listed_in_library(const Function *function) { return family_of(function) != NULL; }

unsigned library_traits(const Op *call) {
    if (op_callee(call) && op_callee(call)->is_sealed)
        return SELF_CONTAINED;
    if (op_callee(call) && op_callee(call)->rules)
        return LIBRARY_USES_GLOBALS;
    if (message_function(call)) // See channels.h for where its data goes.
        return SELF_CONTAINED;
    const Family *family = family_of(op_callee(call));
    if (family)
        return prints_to_terminal(call) ? SELF_CONTAINED : family->traits;
    return is_from_system(op_callee(call)) ? ANY_SYSTEM : ANYTHING;
}

// The declared type of an argument, or null if the prototype does not give one.
static const Type *parameter_type(const Op *call, int position) {
    const Function *callee = op_callee(call);
    const Type *signature = callee ? callee->signature : op_operand(call, 0)->type->element;
    int parameter = position - 1 - is_aggregate(signature->element);
    if (parameter < 0)
        return op_operand(call, position)->type;
    return parameter < signature->parameters.count ? signature->parameters.items[parameter] : NULL;
}

bool library_may_write(const Op *call, int position) {
    if (op_callee(call) && op_callee(call)->writes_nothing)
        return false;
    const Type *type = parameter_type(call, position);
    if (!type)
        return (library_traits(call) & LIBRARY_WRITES_VARIADIC) != 0;
    if (!is_pointer(type))
        return type_holds_pointer(type);
    const Type *pointee = type->element;
    while (!(pointee->qualifiers & QUALIFIER_CONST) && is_sequence(pointee))
        pointee = pointee->element;
    return !(pointee->qualifiers & QUALIFIER_CONST) || type_holds_pointer(pointee);
}

bool library_may_return_bits(const Op *call) {
    const Type *type = op_result(call)->type;
    const Function *callee = op_callee(call);
    const Family *family = family_of(callee);
    if (family && (family->traits & LIBRARY_GIVES_BYTE))
        return true;
    return is_integer(type) && !is_signed(type) && type_size(type) >= (int64_t)sizeof(float) &&
           (!family || has_prefix(callee->name, "__builtin_"));
}

bool library_takes_text(const Op *call, int position) {
    const Value *pointer = op_operand(call, position);
    const Family *family = family_of(op_callee(call));
    return family && !(family->traits & LIBRARY_TAKES_BYTES) && is_pointer(pointer->type) &&
           pointer->type->element->kind == TYPE_CHAR && !is_float(type_before_casts(pointer));
}

bool library_takes_state(const Op *call, int position) {
    const Value *pointer = op_operand(call, position);
    if (!is_data_pointer(pointer->type) || is_raw_type(pointer->type->element))
        return false;
    const Type *type = pointer->type->element;
    if (is_mpi_call(call) && parameter_type(call, position))
        return parameter_type(call, position)->element->kind != TYPE_VOID;
    if (family_of(op_callee(call)))
        return !type_holds_float(type) && !is_pointer(type) && parameter_type(call, position);
    const Op *cast = ir_defined_by(pointer, OP_CONVERT);
    const Op *member =
        ir_defined_by(cast && decays_array(cast) ? op_operand(cast, 0) : pointer, OP_FIELD);
    return member && !member->field->record->is_union && member->field->offset > 0 &&
           !type_holds_float(type) && !type_holds_pointer(type);
}
