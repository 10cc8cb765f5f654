add_library(EvocCounterPlan STATIC CounterPlan.cpp)
target_link_libraries(EvocCounterPlan PUBLIC EvocRuntime GTest::gtest)

# On its own, because it replaces operator new to count allocations.
evoc_add_tests(AllocationTests SOURCES AllocationTest.cpp LIBRARIES EvocRuntime)

set(threadTests AbandonTest.cpp CpuExecutorTest.cpp ThreadPoolTest.cpp)

evoc_add_tests(RuntimeTests
  SOURCES ${threadTests} BatchTest.cpp BundleTest.cpp EvoRunTest.cpp RunTest.cpp StackTest.cpp
          TopKTest.cpp ValuesTest.cpp VaryingEvaluationsTest.cpp
  LIBRARIES EvocCounterPlan EvocToolsCommon)
target_compile_definitions(RuntimeTests PRIVATE EVOC_TOOLS_DIR="$<TARGET_FILE_DIR:evo-run>")
add_dependencies(RuntimeTests evo-run)

# Every folder of the runtime includes only those that it is declared to use.
file(GLOB folders RELATIVE ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/runtime/*)
list(REMOVE_ITEM folders CMakeLists.txt)
foreach(folder ${folders})
  get_property(reach GLOBAL PROPERTY EVOC_REACH_OF_${folder})
  list(JOIN reach | reach)
  add_test(NAME RuntimeIncludes.${folder}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/runtime/${folder} -DREACH=${reach}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/CheckIncludes.cmake)
endforeach()

# The thread code once more, under ThreadSanitizer.
include(CheckCXXSourceCompiles)
block()
  set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_source_compiles("int main() {}" EVOC_HAVE_TSAN)
endblock()
if(NOT EVOC_HAVE_TSAN)
  # So that the next configuration looks again.
  unset(EVOC_HAVE_TSAN CACHE)
  evoc_skip_tests(ThreadSanitizer "needs the runtime of -fsanitize=thread (libclang-rt-22-dev)")
  return()
endif()
set(threadCode ${cpuExecutorCode} ${PROJECT_SOURCE_DIR}/runtime/executor/Watchdog.cpp)
add_executable(ThreadSanitizerTests ${threadTests} CounterPlan.cpp ${threadCode})
target_compile_options(ThreadSanitizerTests PRIVATE -fsanitize=thread -O1 -g1)
target_link_options(ThreadSanitizerTests PRIVATE -fsanitize=thread)
target_link_libraries(ThreadSanitizerTests PRIVATE
  fmt::fmt-header-only tl::expected Threads::Threads GTest::gtest_main)
# The same sources are in the compilation database already, for clang-tidy.
set_target_properties(ThreadSanitizerTests PROPERTIES
  EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_test(NAME ThreadSanitizer
  COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/run-if-it-starts.sh $<TARGET_FILE:ThreadSanitizerTests>)
set_tests_properties(ThreadSanitizer PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
