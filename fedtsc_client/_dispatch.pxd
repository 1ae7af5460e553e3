# A function that returns `wide_void` is compiled for several vector widths, and the loader picks the
# widest that the processor has. Elsewhere it is an ordinary function.
cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
    #define wide_void __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"))) void
    #else
    #define wide_void void
    #endif
    """
    ctypedef void wide_void
