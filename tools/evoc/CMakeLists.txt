add_library(EvocCommands STATIC
  Inspect.cpp List.cpp Loading.cpp Run.cpp
  check/Against.cpp check/Check.cpp check/Diff.cpp check/Junit.cpp check/Targets.cpp
  check/Trajectories.cpp
  compare/Compare.cpp compare/Statistics.cpp compare/Trial.cpp)
target_link_libraries(EvocCommands PUBLIC EvocToolsCommon PRIVATE EvocCompiler)
target_precompile_headers(EvocCommands REUSE_FROM EvocDialects)

add_executable(evoc Main.cpp Subcommands.cpp)
target_link_libraries(evoc PRIVATE EvocCommands EvocPlot CLI11::CLI11)
