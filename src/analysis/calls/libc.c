// libc.c: the call models of the C library, with POSIX's locks and OpenMP's queries.
//
// The frontend turns malloc, free, memcpy and the math functions into ops, so they need no rows.
// Names in the space that C reserves are those that some system's headers expand a call to.
#include "analysis/calls/model.h"

enum {
    IN = ARGUMENT_IS_READ,
    OUT = ARGUMENT_IS_WRITTEN,
    DATA = ARGUMENT_IS_DATA,
    READS_FILE = CALL_WRITES_VARIADIC | CALL_READS_STATE,
};

// clang-format off
#define STRING(position) .extents = {{true, .ends_at_zero = true, .length = (position)}}
// clang-format on

static const CallModel rows[] = {
    // Those that write a string, which a count of bytes at that position may cut short.
    {"strcpy stpcpy __strcpy_chk", 0, {OUT}, STRING(0)},
    {"sprintf vsprintf __sprintf_chk __vsprintf_chk", 0, {OUT}, STRING(0)},
    {"strcat strncat __strcat_chk __strncat_chk", 0, {IN | OUT}, STRING(0)},
    {"snprintf vsnprintf strftime __snprintf_chk __vsnprintf_chk", 0, {OUT}, STRING(2)},
    {"strlcpy strxfrm", 0, {OUT}, STRING(3)},
    {"strlcat", 0, {IN | OUT}, STRING(3)},
    {"strncpy stpncpy __strncpy_chk", 0, {OUT}, .extents = {{true, .length = 3}}},
    {"fgets", READS_FILE, {OUT}, STRING(2)},

    // Input and output.
    {"printf puts putchar perror fflush", .traits = CALL_PRINTS},
    {"fprintf fputs fputc putc", .traits = CALL_PRINTS | CALL_WRITES_STATE},
    {"vfprintf dprintf __fprintf_chk __vfprintf_chk __dprintf_chk", .traits = CALL_WRITES_STATE},
    {"fwrite", CALL_WRITES_STATE, .arguments = {IN | DATA}},
    {"write", CALL_WRITES_STATE, .arguments = {0, DATA}},
    {"sscanf", .traits = CALL_WRITES_VARIADIC},
    {"scanf fscanf", .traits = READS_FILE},
    {"fread", READS_FILE, .arguments = {DATA}},
    {"read", READS_FILE, .arguments = {0, DATA}},
    {"fgetc getc getchar", .traits = READS_FILE | CALL_GIVES_BYTE},
    {"setvbuf", .arguments = {0, DATA}},
    {"fclose", .arguments = {IN | ARGUMENT_IS_FREED}},
    {"vprintf fopen feof ferror rewind fseek ftell remove tmpfile clearerr fileno isatty "
     "__printf_chk __vprintf_chk __acrt_iob_func",
     .traits = 0},

    // These only note a function. It runs after the program's work, or when a signal comes.
    {"atexit at_quick_exit", .traits = CALL_IS_SHALLOW},
    {"signal sysv_signal __sysv_signal bsd_signal sigset", CALL_IS_SHALLOW | CALL_SETS_HANDLER,
     .arguments = {0, IN}},
    {"sigaction", CALL_IS_SHALLOW | CALL_SETS_HANDLER, .arguments = {0, IN, OUT}},
    {"raise kill pthread_kill pause", .traits = CALL_USES_GLOBALS},
    {"sigemptyset sigfillset sigaddset sigdelset sigismember sigprocmask pthread_sigmask "
     "sigpending alarm",
     .traits = 0},

    // The rest.
    {"strtok", CALL_READS_STATE | CALL_KEEPS_POINTERS,
     .arguments = {IN | OUT | ARGUMENT_IS_KEPT, IN}},
    {"qsort qsort_r qsort_s heapsort mergesort", CALL_SORTS, .arguments = {IN | OUT | DATA}},
    {"rand rand_r random drand48 erand48 lrand48 mrand48 nrand48 jrand48 arc4random "
     "arc4random_buf arc4random_uniform getpid time clock clock_gettime gettimeofday "
     "timespec_get getrusage omp_get_wtime",
     .traits = CALL_IS_ERRATIC},
    // These touch only what their arguments reach, as their prototypes say.
    {"strcasecmp strcasestr strchr strchrnul strcmp strcoll strcspn strdup strerror strerror_r "
     "strlen strncasecmp strncmp strndup strnlen strpbrk strptime strrchr strsep strsignal "
     "strspn strstr strtok_r strverscmp memcmp memchr bsearch bsearch_s lfind "
     "atof atoi atol atoll strtod strtod_l strtof strtof_l strtoimax strtol strtold strtoll "
     "strtoul strtoull strtoumax strfromd strfromf strfroml "
     "wcscasecmp wcscat wcschr wcscmp wcscoll wcscpy wcscspn wcsdup wcsftime wcslen "
     "wcsncasecmp wcsncat wcsncmp wcsncpy wcsnlen wcspbrk wcsrchr wcsrtombs wcsspn wcsstr "
     "wcstod wcstof wcstok wcstol wcstold wcstoll wcstombs wcstoul wcstoull wcswidth wcsxfrm "
     "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper "
     "isxdigit tolower toupper __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc "
     "__ctype_get_mb_cur_max __maskrune __tolower __toupper "
     "div ldiv lldiv getenv __errno_location __errno __error _errno nan nanf nanl __fpclassify "
     "__fpclassifyd __fpclassifyf __fpclassifyl "
     "exit _exit _Exit quick_exit abort _assert _wassert __assert __assert_fail __assert_func "
     "__assert_perror_fail __assert_rtn "
     "srand srandom srand48 difftime localtime localtime_r gmtime gmtime_r ctime sleep usleep "
     "nanosleep "
     "fegetround feclearexcept fetestexcept feraiseexcept "
     "omp_get_active_level omp_get_ancestor_thread_num omp_get_dynamic omp_get_level "
     "omp_get_max_active_levels omp_get_max_threads omp_get_nested omp_get_num_devices "
     "omp_get_num_places omp_get_num_procs omp_get_num_threads omp_get_proc_bind "
     "omp_get_schedule omp_get_team_size omp_get_thread_limit omp_get_thread_num omp_get_wtick "
     "omp_set_dynamic omp_set_lock omp_set_max_active_levels omp_set_nest_lock omp_set_nested "
     "omp_set_num_threads omp_set_schedule "
     "pthread_mutex_destroy pthread_mutex_init pthread_mutex_lock pthread_mutex_timedlock "
     "pthread_mutex_trylock pthread_mutex_unlock pthread_rwlock_destroy pthread_rwlock_init "
     "pthread_rwlock_rdlock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock "
     "pthread_rwlock_unlock pthread_rwlock_wrlock pthread_spin_destroy pthread_spin_init "
     "pthread_spin_lock pthread_spin_trylock pthread_spin_unlock mtx_destroy mtx_init mtx_lock "
     "mtx_timedlock mtx_trylock mtx_unlock",
     .traits = 0},
};

const CallModel *libc_model(const Function *function) {
    return find_row(rows, COUNT_OF(rows), function);
}
