// features.h: keeps glibc from swapping its functions, under -O, for inline and checked ones.
#pragma push_macro("_FORTIFY_SOURCE")
#undef _FORTIFY_SOURCE
#if __has_include_next(<features.h>)
#include_next <features.h>
#endif
#undef __USE_EXTERN_INLINES
#pragma pop_macro("_FORTIFY_SOURCE")
