#include "dialects/evo/Origin.h"

#include <mlir/IR/BuiltinAttributes.h>

using namespace mlir;

namespace evoc::evo {

Location withVariableName(Location location, StringRef name) {
  if (isa<NameLoc>(location) || name.empty())
    return location;
  return NameLoc::get(StringAttr::get(location.getContext(), name), location);
}

Location withoutVariableName(Location location) {
  auto named = dyn_cast<NameLoc>(location);
  return named ? named.getChildLoc() : location;
}

StringRef variableNameOf(Location location) {
  auto named = dyn_cast<NameLoc>(location);
  return named ? named.getName().getValue() : StringRef();
}

unsigned lineOf(Location location) {
  const SmallVector<FileLineColLoc> places = placesOf(location);
  for (FileLineColLoc place : llvm::reverse(places))
    if (!isInModule(place))
      return place.getLine();
  return 0;
}

static void addPlaces(Location location, SmallVector<FileLineColLoc> &places) {
  if (auto place = dyn_cast<FileLineColLoc>(location)) {
    places.push_back(place);
  } else if (auto named = dyn_cast<NameLoc>(location)) {
    addPlaces(named.getChildLoc(), places);
  } else if (auto call = dyn_cast<CallSiteLoc>(location)) {
    addPlaces(call.getCaller(), places);
    addPlaces(call.getCallee(), places);
  } else if (auto merged = dyn_cast<FusedLoc>(location)) {
    for (Location part : merged.getLocations())
      if (places.empty())
        addPlaces(part, places);
  }
}

SmallVector<FileLineColLoc> placesOf(Location location) {
  SmallVector<FileLineColLoc> places;
  addPlaces(location, places);
  return places;
}

SmallVector<Frame> framesOf(Location location) {
  SmallVector<Frame> frames;
  StringRef role;
  for (Location rest = withoutVariableName(location);;) {
    auto call = dyn_cast<CallSiteLoc>(rest);
    frames.push_back({lineOf(call ? call.getCallee() : rest), role});
    if (!call)
      break;
    role = variableNameOf(call.getCaller());
    rest = withoutVariableName(call.getCaller());
  }
  std::ranges::reverse(frames);
  return frames;
}

Location locationOfResult(OpResult result) {
  auto merged = dyn_cast<FusedLocWith<ArrayAttr>>(result.getLoc());
  return merged ? Location(cast<LocationAttr>(merged.getMetadata()[result.getResultNumber()]))
                : result.getLoc();
}

Location mergeLocations(Operation *first, Operation *second) {
  SmallVector<Attribute> ofResults;
  for (Operation *op : {first, second})
    for (OpResult result : op->getResults())
      ofResults.push_back(LocationAttr(locationOfResult(result)));
  MLIRContext *context = first->getContext();
  return FusedLoc::get(context, {first->getLoc(), second->getLoc()},
                       ArrayAttr::get(context, ofResults));
}

static void addOrigins(Location location, Origins &origins,
                       llvm::SmallDenseSet<Location, 16> &seen) {
  if (!seen.insert(location).second)
    return;
  if (auto place = dyn_cast<FileLineColLoc>(location); place && !isInModule(place)) {
    origins.lines.insert(place.getLine());
  } else if (auto named = dyn_cast<NameLoc>(location)) {
    addOrigins(named.getChildLoc(), origins, seen);
  } else if (auto call = dyn_cast<CallSiteLoc>(location)) {
    const StringRef role = variableNameOf(call.getCaller());
    if (!role.empty() && !llvm::is_contained(origins.roles, role))
      origins.roles.push_back(role.str());
    addOrigins(call.getCallee(), origins, seen);
    addOrigins(call.getCaller(), origins, seen);
  } else if (auto merged = dyn_cast<FusedLoc>(location)) {
    for (Location part : merged.getLocations())
      addOrigins(part, origins, seen);
  }
}

Origins Origins::of(Operation *root) {
  Origins origins;
  llvm::SmallDenseSet<Location, 16> seen;
  root->walk([&](Operation *op) { addOrigins(op->getLoc(), origins, seen); });
  return origins;
}

void Origins::add(Location location) {
  llvm::SmallDenseSet<Location, 16> seen;
  addOrigins(location, *this, seen);
}

} // namespace evoc::evo
