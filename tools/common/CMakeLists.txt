add_library(EvocToolsCommon STATIC
  Arguments.cpp Batch.cpp BatchTable.cpp Executors.cpp Interrupts.cpp JointTrace.cpp Report.cpp
  RunCommand.cpp RunText.cpp StoredSettings.cpp Sweep.cpp)
target_link_libraries(EvocToolsCommon
  PUBLIC EvocRuntime PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
