// A kernel's code as lines that each know their source lines.
#ifndef EVOC_COMPILER_REPORT_LISTINGS_H
#define EVOC_COMPILER_REPORT_LISTINGS_H

#include "compiler/report/Inspection.h"
#include "dialects/kernel/KernelOps.h"

namespace evoc::report {

using Listings = std::map<std::string, std::vector<ListingLine>>;

/// Of each step, by name, in the kernel dialect.
Listings listSteps(kernel::ProgramOp program);

/// Of each function in an Output::AnnotatedAssembly, for x86 or as PTX.
Listings listFunctions(llvm::StringRef assembly);

inline auto allKernels(Inspection &inspection) {
  return llvm::concat<KernelReport>(inspection.initialKernels, inspection.kernels);
}

/// Gives each kernel its own, as that kind. The first kernel of a join takes that entry too.
void addListings(Inspection &inspection, const std::string &kind, Listings listings);

} // namespace evoc::report

#endif
