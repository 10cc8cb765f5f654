// CUB's block primitives, so that the emulator is tested on PTX as nvcc writes it.

#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

extern "C" __global__ void radixSort(unsigned *words) {
  using Sort = cub::BlockRadixSort<unsigned, 256, 4>;
  __shared__ Sort::TempStorage storage;
  unsigned keys[4];
  for (int i = 0; i < 4; ++i)
    keys[i] = words[threadIdx.x * 4 + i];
  Sort(storage).Sort(keys);
  for (int i = 0; i < 4; ++i)
    words[threadIdx.x * 4 + i] = keys[i];
}

/// Sorts 500 words in a tile of 512.
extern "C" __global__ void mergeSort(unsigned *words) {
  using Sort = cub::BlockMergeSort<unsigned, 128, 4>;
  extern __shared__ Sort::TempStorage storage[];
  constexpr unsigned count = 500;
  unsigned keys[4];
  for (unsigned i = 0; i < 4; ++i)
    keys[i] = threadIdx.x * 4 + i < count ? words[threadIdx.x * 4 + i] : ~0U;
  Sort(*storage).Sort(keys, cuda::std::less<unsigned>(), count, ~0U);
  for (unsigned i = 0; i < 4; ++i)
    if (threadIdx.x * 4 + i < count)
      words[threadIdx.x * 4 + i] = keys[i];
}

/// The last warp is partial.
extern "C" __global__ void scan(unsigned *words) {
  using Scan = cub::BlockScan<unsigned, 200>;
  __shared__ Scan::TempStorage storage;
  unsigned value = words[threadIdx.x];
  Scan(storage).ExclusiveSum(value, value);
  words[threadIdx.x] = value;
}
