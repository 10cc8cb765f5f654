add_executable(evo-run Main.cpp)
target_link_libraries(evo-run PRIVATE EvocToolsCommon CLI11::CLI11)
# It is copied to machines that lack our packages.
target_link_options(evo-run PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
