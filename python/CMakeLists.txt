find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# It holds the runtime alone. The compiler runs as a process of its own, so that its LLVM never meets
# those of PyTorch and JAX.
# STABLE_ABI counts only in a wheel that asks for it.
nanobind_add_module(EvocPython STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN pyevoc Module.cpp)
target_link_libraries(EvocPython PRIVATE EvocEmbed)
target_link_options(EvocPython PRIVATE LINKER:--exclude-libs,ALL)

# The package as it is installed, made of links, so that PYTHONPATH=build/python imports it.
set(package ${CMAKE_CURRENT_BINARY_DIR}/pyevoc)
set_target_properties(EvocPython PROPERTIES OUTPUT_NAME _runtime LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS pyevoc/*.py pyevoc/*.pyi pyevoc/py.typed pyevoc/_tracing)
file(MAKE_DIRECTORY ${package})
foreach(path ${files} ${PROJECT_BINARY_DIR}/bin)
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()
