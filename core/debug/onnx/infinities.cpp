#include "core/debug/onnx/infinities.h"

#include "core/base/text.h"

#include <algorithm>

namespace netwright {
namespace {

bool isOneOf(const Operator& op, std::initializer_list<std::string_view> names) {
    return std::ranges::contains(names, std::string_view(lowercase(op.type)));
}

} // namespace

bool worksElementwise(const Operator& op) {
    return isOneOf(op,
                   {"abs", "add", "cast",  "castlike",   "cosh", "div",  "exp",      "leakyrelu", "log", "mean", "mul",
                    "neg", "pow", "prelu", "reciprocal", "selu", "sinh", "softplus", "sub",       "sum", "tan"});
}

bool keepsSignOfInfinity(const Operator& op) {
    return isOneOf(op, {"add", "averagepool", "cast", "castlike", "cumsum", "exp", "globalaveragepool", "mean",
                        "reducelogsumexp", "reducemean", "reducesum", "sinh", "softplus", "sum"});
}

bool takesMasks(const Operator& op) {
    const std::string name = lowercase(op.type);
    return name.contains("softmax") || name.contains("attention");
}

bool takesLogarithm(const Operator& op) {
    return isOneOf(op, {"log"});
}

} // namespace netwright
