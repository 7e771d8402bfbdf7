#pragma once

#include "core/base/error.h"
#include "core/graph/abilities.h"

namespace netwright::onnx_format {

/// The opsets that a conversion goes from and to.
struct Versions {
    std::int64_t from;
    std::int64_t to;

    bool cross(std::int64_t version) const { return from < version && version <= to; }
};

[[noreturn]] void refuseNode(const Node& node, Versions versions, std::string_view reason);

/// The replacement for a node that onnx's converter gets wrong or does not know, as HasOpsets::translate gives it.
/// Nothing for any other node.
std::optional<Model> upgrade(const TranslationRequest& request, Versions versions);

} // namespace netwright::onnx_format
