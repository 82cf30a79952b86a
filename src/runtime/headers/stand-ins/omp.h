// omp.h: stands in for Clang's own, which comes with an OpenMP library that a user of GCC lacks.
int omp_get_dynamic(void), omp_get_level(void), omp_in_parallel(void);
int omp_get_max_threads(void), omp_get_num_procs(void);
int omp_get_num_threads(void), omp_get_thread_num(void);
void omp_set_dynamic(int), omp_set_num_threads(int);
double omp_get_wtick(void), omp_get_wtime(void);
#ifndef ADC_OMP_LOCK
#define ADC_OMP_LOCK
typedef struct {
    int opaque;
} omp_lock_t;
#endif
void omp_init_lock(omp_lock_t *), omp_destroy_lock(omp_lock_t *);
void omp_set_lock(omp_lock_t *), omp_unset_lock(omp_lock_t *);
void omp_set_nested(int), omp_set_max_active_levels(int);
int omp_get_active_level(void), omp_get_max_active_levels(void);
int omp_get_thread_limit(void);
