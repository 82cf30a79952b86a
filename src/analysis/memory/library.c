// library.c: what the C library's functions do, as far as derivatives are concerned.
//
// A function that is not listed is assumed to do the worst that its origin allows.
#include "analysis/memory/library.h"

#include "analysis/memory/views.h"
#include "analysis/mpi/calls.h"
#include "ir/comparison.h"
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
    const char *names; // Each is followed by a space.
} Family;

// Names in the space that C reserves are those that some system's headers expand a call to.
static const Family families[] = {
    {LIBRARY_READS_STATE | LIBRARY_KEEPS_POINTERS, "strtok "},
    {SELF_CONTAINED, "printf vprintf puts putchar perror fflush fopen fclose feof ferror rewind "
                     "fseek ftell remove tmpfile sprintf snprintf vsprintf vsnprintf clearerr "
                     "fileno isatty __printf_chk __vprintf_chk __sprintf_chk __snprintf_chk "
                     "__vsprintf_chk __vsnprintf_chk __acrt_iob_func "},
    {SELF_CONTAINED, "strcasecmp strcasestr strcat strchr strchrnul strcmp strcoll strcpy strcspn "
                     "strdup strerror strerror_r strftime strlcat strlcpy strlen strncasecmp "
                     "strncat strncmp strncpy strndup strnlen strpbrk strptime strrchr strsep "
                     "strsignal strspn strstr strtok_r strverscmp strxfrm stpcpy stpncpy memcmp "
                     "memchr bsearch __strcat_chk __strcpy_chk __strncat_chk __strncpy_chk "},
    {SELF_CONTAINED, "atof atoi atol atoll strtod strtod_l strtof strtof_l strtoimax strtol "
                     "strtold strtoll strtoul strtoull strtoumax strfromd strfromf strfroml "},
    {SELF_CONTAINED, "wcscasecmp wcscat wcschr wcscmp wcscoll wcscpy wcscspn wcsdup wcsftime "
                     "wcslen wcsncasecmp wcsncat wcsncmp wcsncpy wcsnlen wcspbrk wcsrchr wcsrtombs "
                     "wcsspn wcsstr wcstod wcstof wcstok wcstol wcstold wcstoll wcstombs wcstoul "
                     "wcstoull wcswidth wcsxfrm "},
    {SELF_CONTAINED, "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct "
                     "isspace isupper isxdigit tolower toupper __ctype_b_loc __ctype_tolower_loc "
                     "__ctype_toupper_loc __ctype_get_mb_cur_max __maskrune __tolower __toupper "},
    {SELF_CONTAINED, "div ldiv lldiv getenv __errno_location __errno __error _errno nan nanf nanl "
                     "__fpclassify __fpclassifyd __fpclassifyf __fpclassifyl "},
    {SELF_CONTAINED, "exit _exit _Exit quick_exit abort _assert _wassert __assert __assert_fail "
                     "__assert_func __assert_perror_fail __assert_rtn "},
    {LIBRARY_IS_ERRATIC, "rand rand_r random drand48 erand48 lrand48 mrand48 nrand48 jrand48 "
                         "arc4random arc4random_buf arc4random_uniform getpid time clock "
                         "clock_gettime gettimeofday timespec_get getrusage omp_get_wtime "},
    {SELF_CONTAINED, "srand srandom srand48 difftime localtime localtime_r gmtime gmtime_r ctime "
                     "sleep usleep nanosleep "},
    {SELF_CONTAINED, "fegetround feclearexcept fetestexcept feraiseexcept "},
    {SELF_CONTAINED, "omp_get_active_level omp_get_ancestor_thread_num omp_get_dynamic "
                     "omp_get_level omp_get_max_active_levels omp_get_max_threads omp_get_nested "
                     "omp_get_num_devices omp_get_num_places omp_get_num_procs omp_get_num_threads "
                     "omp_get_proc_bind omp_get_schedule omp_get_team_size omp_get_thread_limit "
                     "omp_get_thread_num omp_get_wtick omp_set_dynamic omp_set_lock "
                     "omp_set_max_active_levels omp_set_nest_lock omp_set_nested "
                     "omp_set_num_threads omp_set_schedule "},
    {SELF_CONTAINED, "pthread_mutex_destroy pthread_mutex_init pthread_mutex_lock "
                     "pthread_mutex_timedlock pthread_mutex_trylock pthread_mutex_unlock "
                     "pthread_rwlock_destroy pthread_rwlock_init pthread_rwlock_rdlock "
                     "pthread_rwlock_tryrdlock pthread_rwlock_trywrlock pthread_rwlock_unlock "
                     "pthread_rwlock_wrlock pthread_spin_destroy pthread_spin_init "
                     "pthread_spin_lock pthread_spin_trylock pthread_spin_unlock mtx_destroy "
                     "mtx_init mtx_lock mtx_timedlock mtx_trylock mtx_unlock "},
    {SELF_CONTAINED, "MPI_Abort MPI_Barrier MPI_Dims_create MPI_Error_class MPI_Error_string "
                     "MPI_Finalize MPI_Finalized MPI_Get_count MPI_Get_elements "
                     "MPI_Get_processor_name MPI_Get_version MPI_Init MPI_Init_thread "
                     "MPI_Initialized MPI_Op_commutative MPI_Op_create MPI_Op_free "
                     "MPI_Query_thread MPI_Status_set_cancelled MPI_Status_set_elements MPI_Wtick "
                     "MPI_Wtime "},
    {SELF_CONTAINED, "MPI_Cart_coords MPI_Cart_create MPI_Cart_get MPI_Cart_map MPI_Cart_rank "
                     "MPI_Cart_shift MPI_Cart_sub MPI_Cartdim_get MPI_Comm_compare MPI_Comm_create "
                     "MPI_Comm_dup MPI_Comm_group MPI_Comm_rank MPI_Comm_size MPI_Comm_split "
                     "MPI_Comm_split_type MPI_Comm_test_inter MPI_Group_compare "
                     "MPI_Group_difference MPI_Group_excl MPI_Group_free MPI_Group_incl "
                     "MPI_Group_intersection MPI_Group_range_excl MPI_Group_range_incl "
                     "MPI_Group_rank MPI_Group_size MPI_Group_translate_ranks MPI_Group_union "},
    {SELF_CONTAINED, "MPI_Type_commit MPI_Type_contiguous MPI_Type_create_darray "
                     "MPI_Type_create_hindexed MPI_Type_create_hindexed_block "
                     "MPI_Type_create_hvector MPI_Type_create_indexed_block "
                     "MPI_Type_create_resized MPI_Type_create_struct MPI_Type_create_subarray "
                     "MPI_Type_free MPI_Type_indexed MPI_Type_size MPI_Type_vector "},
    {LIBRARY_WRITES_VARIADIC, "sscanf "},
    {LIBRARY_TAKES_BYTES, "qsort setvbuf "},
    {LIBRARY_WRITES_STATE, "fprintf vfprintf dprintf fputs fputc putc __fprintf_chk "
                           "__vfprintf_chk __dprintf_chk "},
    {LIBRARY_WRITES_STATE | LIBRARY_TAKES_BYTES, "fwrite write "},
    {READS_FILE, "scanf fscanf fgets "},
    {READS_FILE | LIBRARY_TAKES_BYTES, "fread read "},
    {READS_FILE | LIBRARY_GIVES_BYTE, "fgetc getc getchar "},
};

// A builtin that stands for no function of the library has no state of its own.
static const Family other_builtins = {SELF_CONTAINED, ""};

static bool lists(const char *names, const char *name) {
    size_t length = strlen(name);
    for (const char *word = names; length && (word = strstr(word, name)); word++)
        if ((word == names || word[-1] == ' ') && word[length] == ' ')
            return true;
    return false;
}

static bool prints_to_terminal(const Op *call) {
    for (int i = 1; i < call->operands.count; i++) {
        const Op *load = ir_defined_by(op_operand(call, i), OP_LOAD);
        if (load && op_operand(load, 0)->kind == VALUE_GLOBAL &&
            lists("stdout stderr __stdoutp __stderrp ", op_operand(load, 0)->global->name))
            return true;
    }
    return false;
}

static bool is_from_system(const Function *callee) {
    return callee && is_system_symbol(callee->linking);
}

// Old code declares the C library's functions itself, so a name counts wherever it is declared.
static const Family *family_of(const Function *callee) {
    if (!callee || callee->refusal || callee->linking.is_weak)
        return NULL;
    const char *name = callee->linking.label ? callee->linking.label : callee->name;
    const char *plain = without_builtin_prefix(name);
    for (int i = 0; i < COUNT_OF(families); i++)
        if (lists(families[i].names, plain))
            return &families[i];
    return plain == name ? NULL : &other_builtins;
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
    const Family *family = family_of(op_callee(call));
    if (family && (family->traits & LIBRARY_GIVES_BYTE))
        return true;
    return is_integer(type) && !is_signed(type) && type_size(type) >= (int64_t)sizeof(float) &&
           (!family || family == &other_builtins);
}

static bool is_handle(Context *context, const Value *argument) {
    if (!is_data_pointer(argument->type) || argument->kind == VALUE_INTEGER)
        return false;
    const Type *type = type_before_casts(argument);
    if (type->kind != TYPE_RECORD)
        return type->kind == TYPE_VOID;
    return !type->record->is_complete ||
           (type_holds_pointer(type) && type_reaches_float(context, type));
}

// Whether the result is at most tested against a constant, or returned.
static bool is_status(const Value *result) {
    FOR_EACH_USE (use, result) {
        const Op *user = use->user;
        bool is_test = op_is_comparison(user) && ir_is_constant(op_operand(user, !use->position));
        if (!is_integer(result->type) || !(is_test || op_class(user) == CLASS_CONTROL))
            return false;
    }
    return true;
}

bool library_acts_on_handle(Context *context, const Op *call) {
    if (!(library_traits(call) & LIBRARY_KEEPS_POINTERS) || is_mpi_call(call) ||
        (call->results.count && !is_status(op_result(call))))
        return false;
    bool has_handle = false;
    for (int i = 1; i < call->operands.count; i++) {
        const Value *argument = op_operand(call, i);
        if (is_handle(context, argument))
            has_handle |= library_may_write(call, i) || !type_size(type_before_casts(argument));
        else if (!is_integer(argument->type) && argument->kind != VALUE_INTEGER)
            return false;
    }
    return has_handle;
}

bool library_takes_text(const Op *call, int position) {
    const Value *pointer = op_operand(call, position);
    const Family *family = family_of(op_callee(call));
    return family && !(family->traits & LIBRARY_TAKES_BYTES) && is_pointer(pointer->type) &&
           pointer->type->element->kind == TYPE_CHAR && !is_float(type_before_casts(pointer));
}

TextExtent library_text_extent(const Op *call) {
    static const struct {
        TextExtent extent;
        const char *names;
    } writers[] = {
        {{true, true, 0},
         "strcpy stpcpy strcat strncat sprintf vsprintf __strcpy_chk __strcat_chk "
         "__strncat_chk __sprintf_chk __vsprintf_chk "},
        {{true, true, 2}, "snprintf vsnprintf strftime fgets __snprintf_chk __vsnprintf_chk "},
        {{true, true, 3}, "strlcpy strlcat strxfrm "},
        {{true, false, 3}, "strncpy stpncpy __strncpy_chk "},
    };
    for (int i = 0; family_of(op_callee(call)) && i < COUNT_OF(writers); i++)
        if (lists(writers[i].names, without_builtin_prefix(op_callee(call)->name)) &&
            writers[i].extent.limit_position < call->operands.count)
            return writers[i].extent;
    return (TextExtent){0};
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
