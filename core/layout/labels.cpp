#include "core/layout/labels.h"

#include "core/layout/metrics.h"

namespace netwright {
namespace {

using metrics::shortened;

/// Long size names lose their ends first, so that every axis still shows.
std::string labelFor(Shape shape) {
    for (const std::size_t longestName : {16, 10, 6, 4}) {
        if (const std::string label = describe(shape); shortened(label, longestLabel) == label)
            return label;
        for (Dim& dim : shape)
            if (!dim.name.starts_with("unk__"))
                dim.name = metrics::clipped(dim.name, longestName);
    }
    return shortened(describe(shape), longestLabel);
}

} // namespace

std::string labelFor(const Type& type) {
    if (type.kind == Type::Kind::Tensor)
        return type.shape ? labelFor(*type.shape) : "";
    return type.known() ? shortened(describe(type), longestLabel) : "";
}

} // namespace netwright
