# Writes every .evo file under FOLDER to OUTPUT, each after a line of "#file " and its path.
file(GLOB_RECURSE files RELATIVE ${FOLDER} ${FOLDER}/*.evo)
set(joined "")
foreach(file ${files})
  # An import gives no folder.
  get_filename_component(name ${file} NAME_WE)
  if(DEFINED pathOf_${name})
    message(FATAL_ERROR "The library has two modules named '${name}': ${pathOf_${name}} and ${file}")
  endif()
  set(pathOf_${name} ${file})
  file(READ ${FOLDER}/${file} text)
  string(APPEND joined "#file ${file}\n${text}")
endforeach()
file(WRITE ${OUTPUT} "${joined}")
