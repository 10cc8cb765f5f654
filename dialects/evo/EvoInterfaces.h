// What passes may ask of an evo op without knowing which it is.
#ifndef EVOC_DIALECTS_EVO_EVOINTERFACES_H
#define EVOC_DIALECTS_EVO_EVOINTERFACES_H

#include <mlir/IR/OpDefinition.h>

namespace evoc::evo {

// NOLINTBEGIN(bugprone-crtp-constructor-accessibility): mlir::Op constructs its traits.

/// A mutation, a crossover, a selection or an objective.
template <class Op> class Role : public mlir::OpTrait::TraitBase<Op, Role> {};

/// A slice, broadcast, transpose, reshape or join, which is index arithmetic.
template <class Op> class Rearranges : public mlir::OpTrait::TraitBase<Op, Rearranges> {};

/// The runtime does it as a step of its own, which no generated kernel can hold.
template <class Op> class OwnStep : public mlir::OpTrait::TraitBase<Op, OwnStep> {};

// NOLINTEND(bugprone-crtp-constructor-accessibility)

mlir::LogicalResult verifyOutsideMap(mlir::Operation *op);

} // namespace evoc::evo

#include <dialects/evo/EvoInterfaces.h.inc>

#endif
