/* Does for the toolkit's own cuBLAS headers what LATEBIND_LABEL does for ours. It must come before
 * them; otherwise the forwarders serve, for one more jump. */
#if !defined(LATEBIND_CUBLAS_LABELS_H) && !defined(CUBLAS_API_H_) && \
    !defined(LATEBIND_NO_ASM_LABELS)
#  define LATEBIND_CUBLAS_LABELS_H

#  include "latebind/generated/cublas_renames.h"

/* The toolkit puts this macro in each declaration, for Windows. */
#  if !defined(CUBLASWINAPI) && !defined(__CUDACC__) && __has_attribute(noplt)
#    define CUBLASWINAPI __attribute__((noplt))
#  endif

#endif
