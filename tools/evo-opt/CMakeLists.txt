add_executable(evo-opt Main.cpp)
target_link_libraries(evo-opt PRIVATE EvocTransforms)
