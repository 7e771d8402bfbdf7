#include "app/sizes.h"

#include "core/analysis/query/cost.h"
#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/edits/parameters/kinds.h"

namespace netwright {

SizeValues sizesFor(const std::vector<std::string>& names, const Invocation& given) {
    SizeValues sizes;
    const Argument pairs = parseArgument({"--size", ParameterType::Pairs}, given.all("--size"));
    for (const auto& [name, digits] : std::get<NameMap>(pairs)) {
        const std::optional<std::int64_t> size = parseInteger(digits);
        if (!size)
            refuse("The dimension '{}' must be a whole number, not '{}'.", name, digits);
        sizes[name] = *size;
    }
    checkDimensions(sizes, names);
    return sizes;
}

} // namespace netwright
