# Fails if a file in FOLDER includes LLVM, MLIR, or a part of the project other than the public
# headers and the runtime's folders in REACH, which has the form a|b|c.
if(NOT REACH)
  message(FATAL_ERROR "${FOLDER} is not a folder that runtime/CMakeLists.txt declares")
endif()
file(GLOB_RECURSE paths ${FOLDER}/*)
foreach(path ${paths})
  file(STRINGS ${path} includes REGEX "^# *include +(\"|<(llvm|mlir))")
  list(FILTER includes EXCLUDE REGEX "\"(include|runtime/(${REACH}))/")
  foreach(line ${includes})
    message(SEND_ERROR "${path} may use only ${REACH}, and has ${line}")
  endforeach()
endforeach()
