# For EVOC_PORTABLE: what the wheels need, so that they ask little of a system.
# tools/wheel/build.py gives the toolchain.
add_compile_options(-ffunction-sections -fdata-sections)
# libgcc stays shared: pthread_exit unwinds with the system's, and two unwinders do not mix.
add_link_options(-static-libstdc++
  LINKER:--as-needed LINKER:--gc-sections LINKER:--icf=safe LINKER:--exclude-libs,ALL)
