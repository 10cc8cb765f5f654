# Fuzzers for libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer. The preset `fuzz`
# sets the option, and the flags that instrument the libraries under test.
option(EVOC_FUZZ "Build the fuzzers; use the preset `fuzz`" OFF)
set(EVOC_FUZZ_SECONDS 60 CACHE STRING "How long each run-<fuzzer> target runs")
if(EVOC_FUZZ AND NOT CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  message(FATAL_ERROR "EVOC_FUZZ needs the compiler flags of the preset `fuzz`")
endif()
add_custom_target(fuzzers)

# evoc_add_fuzzer(<name> <source> LIBRARIES <target>... [SEEDS <glob>...])
# Adds the program <name>, and the target run-<name>, which keeps its corpus and its findings in
# <build>/fuzz/<name>/. Seeds are relative to the project's root. Without EVOC_FUZZ the source is
# only compiled, which keeps it in step with the code and known to clang-tidy.
function(evoc_add_fuzzer name source)
  cmake_parse_arguments(arg "" "" "LIBRARIES;SEEDS" ${ARGN})
  if(EVOC_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
    set(folder ${PROJECT_BINARY_DIR}/fuzz/${name})
    list(TRANSFORM arg_SEEDS PREPEND ${PROJECT_SOURCE_DIR}/)
    file(GLOB seeds ${arg_SEEDS})
    file(MAKE_DIRECTORY ${folder}/corpus)
    file(COPY ${seeds} DESTINATION ${folder}/corpus)
    add_custom_target(run-${name}
      COMMAND ${name} -max_total_time=${EVOC_FUZZ_SECONDS} -timeout=10 -print_final_stats=1 corpus
      WORKING_DIRECTORY ${folder} USES_TERMINAL)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
endfunction()

set(samples tests/inputs/samples)
evoc_add_fuzzer(fuzz-npy NpyFuzzer.cpp LIBRARIES EvocInputs SEEDS ${samples}/*.npy)
evoc_add_fuzzer(fuzz-npz NpzFuzzer.cpp LIBRARIES EvocInputs SEEDS ${samples}/*.npz)
evoc_add_fuzzer(fuzz-safetensors SafetensorsFuzzer.cpp LIBRARIES EvocInputs
  SEEDS ${samples}/*.safetensors)
evoc_add_fuzzer(fuzz-table TableFuzzer.cpp LIBRARIES EvocInputs
  SEEDS ${samples}/*.csv ${samples}/*.txt ${samples}/*.tsp)
evoc_add_fuzzer(fuzz-bundle BundleFuzzer.cpp LIBRARIES EvocCounterPlan)
evoc_add_fuzzer(fuzz-stored-run StoredRunFuzzer.cpp LIBRARIES EvocRuntime
  SEEDS tests/programs/stored/*.ckpt tests/programs/stored/*.jsonl)
if(EVOC_BUILD_COMPILER)
  evoc_add_fuzzer(fuzz-parser ParserFuzzer.cpp LIBRARIES EvocSyntax
    SEEDS examples/*.evo ops/*/*.evo)
endif()
