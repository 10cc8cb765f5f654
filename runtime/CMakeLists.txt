# The runtime stands without the compiler: nothing here may use LLVM or MLIR.
add_library(EvocPlan STATIC Tensor.cpp)
target_link_libraries(EvocPlan PUBLIC fmt::fmt-header-only tl::expected)

add_subdirectory(cuda)
