add_library(EvocToolsCommon STATIC
  Arguments.cpp BatchText.cpp Interrupts.cpp Profile.cpp Report.cpp RunCommand.cpp RunText.cpp)
target_link_libraries(EvocToolsCommon PUBLIC EvocRuntime PRIVATE CLI11::CLI11)
