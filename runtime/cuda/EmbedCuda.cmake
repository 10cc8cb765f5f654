if(EVOC_HAVE_CUDA)
  find_program(EVOC_PTXAS ptxas HINTS ${CUDAToolkit_BIN_DIR} REQUIRED)
endif()

# evoc_embed_cuda(<target> <function> <file.cu>)
# Builds CUDA C++ to <function>.ptx in the current binary folder, for sm_75 and later, and embeds
# that in <target> as evoc_embed_file does. Without the toolkit the text is empty.
function(evoc_embed_cuda target function file)
  if(NOT EVOC_HAVE_CUDA)
    evoc_embed_file(${target} ${function} /dev/null)
    return()
  endif()
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/${function}.ptx)
  set(lower ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/LowerPtxVersion.cmake)
  add_custom_command(OUTPUT ${ptx}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -ptx -arch=compute_75 -fmad=false
            $<$<BOOL:${EVOC_WERROR}>:-Werror=all-warnings> -I${PROJECT_SOURCE_DIR}
            -MD -MF ${ptx}.d -MT ${ptx} ${CMAKE_CURRENT_SOURCE_DIR}/${file} -o ${ptx}.nvcc.ptx
    COMMAND ${CMAKE_COMMAND} -DPTXAS=${EVOC_PTXAS} -DINPUT=${ptx}.nvcc.ptx -DOUTPUT=${ptx}
            -P ${lower}
    DEPENDS ${file} ${lower}
    DEPFILE ${ptx}.d
    COMMENT "Building ${file} to PTX" VERBATIM COMMAND_EXPAND_LISTS)
  evoc_embed_file(${target} ${function} ${ptx})
endfunction()
