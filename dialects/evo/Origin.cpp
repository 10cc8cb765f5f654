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
  auto place = location->findInstanceOf<FileLineColLoc>();
  return place ? place.getLine() : 0;
}

void Origins::add(Location location) {
  location->walk([&](Location part) {
    if (auto place = dyn_cast<FileLineColLoc>(part))
      lines.insert(place.getLine());
    if (auto call = dyn_cast<CallSiteLoc>(part))
      if (auto role = dyn_cast<NameLoc>(call.getCaller()))
        if (!llvm::is_contained(roles, role.getName().getValue()))
          roles.push_back(role.getName().str());
    return WalkResult::advance();
  });
}

} // namespace evoc::evo
