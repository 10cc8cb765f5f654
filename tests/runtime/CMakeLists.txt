add_library(EvocCounterPlan STATIC CounterPlan.cpp)
target_link_libraries(EvocCounterPlan PUBLIC EvocRuntime GTest::gtest)

# On its own, because it replaces operator new to count allocations.
evoc_add_tests(CpuExecutorTests SOURCES CpuExecutorTest.cpp LIBRARIES EvocCounterPlan)

evoc_add_tests(RuntimeTests
  SOURCES BundleTest.cpp EvoRunTest.cpp RunTest.cpp ThreadPoolTest.cpp TopKTest.cpp ValuesTest.cpp
  LIBRARIES EvocCounterPlan EvocToolsCommon nlohmann_json::nlohmann_json)
target_compile_definitions(RuntimeTests PRIVATE EVOC_TOOLS_DIR="$<TARGET_FILE_DIR:evo-run>")
add_dependencies(RuntimeTests evo-run)
