#pragma once

#include "app/command.h"
#include "core/analysis/query/cost.h"

namespace netwright {

inline Option sizeOption() {
    return {"--size", "A number for a dynamic dimension of the inputs", Option::Takes::Repeated, "NAME=N"};
}

/// Refuses a name that the inputs do not have.
SizeValues sizesFor(const std::vector<std::string>& names, const Invocation& given);

inline SizeValues sizesFor(const Version& version, const Invocation& given) {
    return sizesFor(sizeNamesOf(version), given);
}

} // namespace netwright
