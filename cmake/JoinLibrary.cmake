# Writes every .evo file under FOLDER to OUTPUT, each after a line of "#file " and its name.
file(GLOB_RECURSE files RELATIVE ${FOLDER} ${FOLDER}/*.evo)
file(WRITE ${OUTPUT} "")
foreach(file ${files})
  file(READ ${FOLDER}/${file} text)
  string(REGEX REPLACE "\\.evo$" "" name ${file})
  file(APPEND ${OUTPUT} "#file ${name}\n${text}")
endforeach()
