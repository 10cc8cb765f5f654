find_library(MPFR_LIBRARY mpfr REQUIRED)
find_path(MPFR_INCLUDE_DIR mpfr.h REQUIRED)

evoc_add_tests(numerics-tests
  SOURCES AccuracyTest.cpp BackendTest.cpp DivisionTest.cpp DrawTest.cpp PhiloxTest.cpp
          StorageTest.cpp WideAccuracyTest.cpp
  LIBRARIES ${MPFR_LIBRARY})
target_include_directories(numerics-tests SYSTEM PRIVATE ${MPFR_INCLUDE_DIR})

find_program(SOLLYA_PROGRAM sollya)
if(SOLLYA_PROGRAM)
  add_test(NAME Coefficients.AreWhatSollyaWrites
    COMMAND sh -c [["$0" "$1" </dev/null | diff "$2" -]] ${SOLLYA_PROGRAM}
            tools/coefficients/coefficients.sollya compiler/numerics/Coefficients.h
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
else()
  evoc_skip_tests(Coefficients.AreWhatSollyaWrites "needs sollya")
endif()

# Built with the tests so that they keep compiling, but run only by hand.
add_executable(numerics-error-sweep ErrorSweep.cpp)
add_executable(numerics-error-sweep-f64 WideErrorSweep.cpp)
set_target_properties(numerics-error-sweep numerics-error-sweep-f64
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
