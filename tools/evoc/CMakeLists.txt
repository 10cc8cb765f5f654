add_library(EvocCommands STATIC Check.cpp Inspect.cpp Run.cpp)
target_link_libraries(EvocCommands PUBLIC EvocToolsCommon PRIVATE EvocCompiler)
target_precompile_headers(EvocCommands REUSE_FROM EvocDialects)

add_executable(evoc Main.cpp)
target_link_libraries(evoc PRIVATE EvocCommands CLI11::CLI11)
