// threads.c: what loops that run on several threads need.
#include "tape.c" // NOLINT(bugprone-suspicious-include)

// HELPER ADC_OMP
#ifdef _OPENMP
#include <omp.h>
#define ADC_OMP(directive) _Pragma(#directive)
#else
#define ADC_OMP(directive)
#endif

// HELPER adc_chunks needs ADC_OMP <stddef.h>
/* Into how many chunks to cut a loop: so many for each thread, but no more than `most`. */
static inline ptrdiff_t adc_chunks(ptrdiff_t most, ptrdiff_t per_thread) {
    ptrdiff_t threads = 1;
#ifdef _OPENMP
    threads = omp_in_parallel() ? 1 : omp_get_max_threads();
#endif
    if (threads < 2 || most < 2)
        return 1;
    return threads * per_thread < most ? threads * per_thread : most;
}

// HELPER adc_most_threads needs ADC_OMP
/* How many threads a parallel region asks for, unless it says otherwise. */
static inline int adc_most_threads(int threads) {
#ifdef _OPENMP
    threads = omp_get_max_threads();
#endif
    return threads;
}

// HELPER adc_callers_team needs ADC_OMP
/* How many threads there are in the team of the one that calls. */
static inline int adc_callers_team(int threads) {
#ifdef _OPENMP
    threads = omp_get_num_threads();
#endif
    return threads;
}

// HELPER adc_team_size needs ADC_OMP
/* How many threads a parallel region would get, within a team of `outer`. They run in turn.
 * It is 0 if OpenMP, which knows nothing of that team, would have to say. */
static inline int adc_team_size(int asked, int outer) {
#ifdef _OPENMP
    if (outer > 1)
        return omp_get_max_active_levels() <= 1;
    if (omp_get_active_level() >= omp_get_max_active_levels())
        return 1;
    return asked < omp_get_thread_limit() ? asked : omp_get_thread_limit();
#else
    return outer > 1 ? 1 : asked;
#endif
}

// HELPER adc_release_adopted needs adc_release_tape
static void adc_release_adopted(void *kept) { adc_release_tape(kept); }

// HELPER adc_adopt needs ADC_OMP adc_call_later adc_keep adc_release_adopted
/* Makes what one thread has put on a tape of its own last as long as the common tape. */
static void adc_adopt(adc_tape *tape, adc_tape *own) {
    adc_tape *kept = adc_keep(own);
    ADC_OMP(omp critical(adc_tapes))
    adc_call_later(tape, adc_release_adopted, kept);
}
