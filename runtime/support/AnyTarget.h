// Marks a function that the host and the GPU share.
#ifndef EVOC_RUNTIME_SUPPORT_ANYTARGET_H
#define EVOC_RUNTIME_SUPPORT_ANYTARGET_H

#ifdef __CUDACC__
#define EVOC_ON_ANY_TARGET __device__ __forceinline__
#else
#define EVOC_ON_ANY_TARGET [[gnu::always_inline]] inline
#endif

#endif
