add_executable(evo-run Main.cpp)
target_link_libraries(evo-run PRIVATE EvocToolsCommon CLI11::CLI11)
# It is copied to machines that lack our packages. The unused parts of libstdc++ must go, or they
# would ask for a newer glibc than Ubuntu 22.04 has.
target_link_options(evo-run PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--as-needed LINKER:--gc-sections)
