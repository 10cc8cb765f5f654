# The ceiling is written in Clang's vector extensions, and sorts with Highway.
find_library(EVOC_HWY_LIBRARY hwy)
find_library(EVOC_HWY_CONTRIB_LIBRARY hwy_contrib)
if(EVOC_HWY_LIBRARY AND EVOC_HWY_CONTRIB_LIBRARY AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_executable(ga-ceiling EXCLUDE_FROM_ALL GaCeiling.cpp)
  target_compile_options(ga-ceiling PRIVATE -march=native -mprefer-vector-width=512)
  target_link_libraries(ga-ceiling PRIVATE
    ${EVOC_HWY_CONTRIB_LIBRARY} ${EVOC_HWY_LIBRARY} Threads::Threads)
endif()
