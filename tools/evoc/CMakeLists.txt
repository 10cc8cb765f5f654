add_library(EvocCompare STATIC
  compare/Compare.cpp compare/Experiment.cpp compare/Folder.cpp compare/Grid.cpp compare/Ledger.cpp
  compare/Pair.cpp compare/RunsTable.cpp compare/Standings.cpp compare/Statistics.cpp
  compare/Tables.cpp compare/Terms.cpp)
target_link_libraries(EvocCompare PRIVATE EvocCommands EvocCompiler EvocPlot)

add_library(EvocEditor STATIC lsp/Declarations.cpp lsp/Document.cpp lsp/Server.cpp)
target_link_libraries(EvocEditor PRIVATE EvocCompiler EvocToolsCommon)

add_library(EvocCommands STATIC
  Format.cpp Inspect.cpp List.cpp Loading.cpp Run.cpp
  check/Against.cpp check/Check.cpp check/Diff.cpp check/Junit.cpp check/Targets.cpp
  check/Trajectories.cpp)
target_link_libraries(EvocCommands PUBLIC EvocToolsCommon PRIVATE EvocCompiler)
foreach(target EvocCommands EvocCompare EvocEditor)
  target_precompile_headers(${target} REUSE_FROM EvocDialects)
endforeach()

add_executable(evoc Main.cpp Subcommands.cpp)
target_link_libraries(evoc PRIVATE EvocCommands EvocCompare EvocEditor EvocPlot CLI11::CLI11)
