# For EVOC_PORTABLE: what the wheels need, so that they ask little of a system.
# tools/wheel/build.py gives the toolchain.
add_compile_options(-ffunction-sections -fdata-sections)
# libgcc stays shared: pthread_exit unwinds with the system's, and two unwinders do not mix.
add_link_options(-static-libstdc++
  LINKER:--as-needed LINKER:--gc-sections LINKER:--icf=safe LINKER:--exclude-libs,ALL)

# glibc wraps this system call only from 2.30 on.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(gettid unistd.h EVOC_HAVE_GETTID)
if(NOT EVOC_HAVE_GETTID)
  cmake_language(DEFER CALL target_compile_options EvocCpuRuntime PRIVATE
    "SHELL:-include sys/syscall.h" "-Dgettid()=pid_t(syscall(SYS_gettid))")
endif()
