evoc_add_tests(InputTests
  SOURCES BinaryTest.cpp NumberTest.cpp SourceTest.cpp TableTest.cpp TsplibTest.cpp
  LIBRARIES EvocInputs)
