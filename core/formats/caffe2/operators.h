#pragma once

#include "core/formats/lowering.h"
#include "core/graph/dialect.h"

/// What Caffe2's operators take, and what they mean.
namespace netwright::caffe2_format {

std::span<const Schema> allSchemas();
OperatorKind kindOfOperator(const std::string& type);
bool isScratchOutput(const std::string& type, std::size_t slot);
/// Whether this input of a layer is learnt. Without an init net, nothing else tells weights from inputs.
bool isWeightSlot(const std::string& type, std::size_t slot);
/// Whether its nets use the names of the net around it. Do binds them by position instead.
bool sharesNames(const Node& node);

/// A node's arguments, with their defaults.
class Settings {
public:
    explicit Settings(const Node& node) : m_node(node) {}

    bool has(std::string_view name) const { return findAttribute(m_node.attributes, name) != nullptr; }
    std::vector<std::int64_t> integers(std::string_view name) const { return items<std::int64_t>(name); }
    std::vector<std::string> strings(std::string_view name) const { return items<std::string>(name); }
    std::int64_t integer(std::string_view name, std::int64_t otherwise = 0) const;
    double real(std::string_view name, double otherwise = 0) const;
    std::string string(std::string_view name, const std::string& otherwise = {}) const;
    GraphId net(std::string_view name) const;
    bool isChannelsLast() const { return string("order") == "NHWC"; }

private:
    template <class Item>
    std::vector<Item> items(std::string_view name) const {
        const Attribute* found = findAttribute(m_node.attributes, name);
        const std::span<const Item> all = found ? itemsOf<Item>(found->value) : std::span<const Item>();
        return {all.begin(), all.end()};
    }

    const Node& m_node;
};

/// The rule for operators without nets.
Lowering::Values lowerPlain(Lowering& onnx, const Node& node, const Lowering::Values& inputs);
/// Convolutions, pools and padding. Nothing for another operator.
std::optional<ValueId> lowerWindow(Lowering& onnx, const Node& node, const Lowering::Values& inputs);
/// The rule for all, If, While and Do included.
Lowering::Values lower(const Model& model, Lowering& onnx, const Node& node, const Lowering::Values& inputs);

} // namespace netwright::caffe2_format
