add_library(EvocCudaRuntime STATIC WithoutCuda.cpp)
target_link_libraries(EvocCudaRuntime PUBLIC EvocPlan)
