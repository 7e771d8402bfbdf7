#include "app/sizes.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/edits/parameters/kinds.h"

#include <algorithm>

namespace netwright {

SizeValues sizesFor(const std::vector<std::string>& names, const Invocation& given) {
    SizeValues sizes;
    const Argument pairs = parseArgument({"--size", ParameterType::Pairs}, given.all("--size"));
    for (const auto& [name, digits] : std::get<NameMap>(pairs)) {
        if (!std::ranges::contains(names, name))
            refuse("The inputs have no dynamic dimension '{}'. They have {}.", name,
                   names.empty() ? "none with a name" : listed(names));
        if (parseInteger(digits).value_or(-1) < 0)
            refuse("The dimension '{}' must be a whole number, not '{}'.", name, digits);
        sizes[name] = *parseInteger(digits);
    }
    return sizes;
}

} // namespace netwright
