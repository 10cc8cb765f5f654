add_library(EvocPlot STATIC
  Box.cpp
  Curves.cpp
  Frame.cpp
  Fronts.cpp
  HeatMap.cpp
  Page.cpp
  PlotArguments.cpp
  PlotCommand.cpp
  Quartiles.cpp
  Scale.cpp
  Selection.cpp
  Series.cpp
  Source.cpp
  Svg.cpp
  Text.cpp
  Thinning.cpp
  Voronoi.cpp)
target_link_libraries(EvocPlot PUBLIC EvocToolsCommon PRIVATE CLI11::CLI11)
