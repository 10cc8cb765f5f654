# What the build needs, for a machine where you are not root. docs/install.md gives the commands.
name: evoc
channels: [conda-forge]
dependencies:
  - clangxx
  - cli11
  - cmake
  - cpp-expected
  - fmt
  - icu
  - libzip
  - llvmdev
  - mlir>=21,<23
  - ninja
  - nlohmann_json
  - xxhash
  - zlib
