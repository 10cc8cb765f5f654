add_library(EvocInputs STATIC
  Cells.cpp
  Elements.cpp
  Encoding.cpp
  Fields.cpp
  FileBytes.cpp
  Input.cpp
  Names.cpp
  Npy.cpp
  Npz.cpp
  Numerals.cpp
  Rows.cpp
  Safetensors.cpp
  Shapes.cpp
  StoredArray.cpp
  Survey.cpp
  Table.cpp
  TableColumns.cpp
  TableHead.cpp
  TableKey.cpp
  Tsplib.cpp)
target_include_directories(EvocInputs SYSTEM PRIVATE ${EVOC_ZIP_INCLUDE_DIR})
target_link_libraries(EvocInputs
  PUBLIC EvocPlan
  PRIVATE nlohmann_json::nlohmann_json ${EVOC_ZIP_LIBRARY} ICU::uc)
