# cmake -DPTXAS=<ptxas> -DINPUT=<in.ptx> -DOUTPUT=<out.ptx> -P LowerPtxVersion.cmake
# nvcc stamps PTX with its own version, which every older driver refuses. This writes the same PTX
# with the oldest version that ptxas accepts for it: from sm_75's first to that of CUDA 12.4, the
# oldest driver that the runtime loads.
file(READ ${INPUT} ptx)
# Only a hint about the load after it, and one that needs version 8.3.
string(REGEX REPLACE "[ \t]*\\.pragma \"used_bytes_mask [0-9a-fx]+\";\n" "" ptx "${ptx}")
set(candidate ${OUTPUT}.candidate.ptx)
foreach(version 6.3 6.4 6.5 7.0 7.1 7.2 7.3 7.4 7.5 7.6 7.7 7.8 8.0 8.1 8.2 8.3 8.4)
  string(REGEX REPLACE "\n\\.version [0-9.]+" "\n.version ${version}" lowered "${ptx}")
  file(WRITE ${candidate} "${lowered}")
  execute_process(COMMAND ${PTXAS} -arch=sm_75 ${candidate} -o ${OUTPUT}.cubin
                  RESULT_VARIABLE failed ERROR_VARIABLE complaint)
  if(NOT failed)
    file(RENAME ${candidate} ${OUTPUT})
    file(REMOVE ${OUTPUT}.cubin)
    return()
  endif()
endforeach()
message(FATAL_ERROR "${INPUT} needs a driver newer than CUDA 12.4:\n${complaint}")
