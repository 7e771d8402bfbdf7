#include "core/base/text.h"
#include "core/edits/onnx/simplify/passes.h"
#include "core/graph/onnx/operands.h"
#include "core/graph/tensor_data.h"
#include <ranges>

namespace netwright::simplification {
namespace {

void storeReshapeTarget(Sweep& sweep, NodeId id, const Node& node) {
    if (sweep.constantOf(node.inputs.at(1)))
        return;
    const Formulas from = sweep.shapeOf(node.inputs[0]);
    std::optional<Integers> target = reshapeTargetFor(from, sweep.shapeOf(node.outputs.at(0)));
    if (!target && integerOf(node, "allowzero", 0) == 0) {
        // A -1 that is there already may stay, whatever stands beside it.
        target.emplace();
        for (const auto [axis, size] : std::views::enumerate(sweep.elementsOf(node.inputs[1])))
            target->push_back(!size.number() && from.at(axis) == size ? 0 : size.number().value());
    }
    const Integers sizes = target.value();
    sweep.rewrite(id, "Reshape", {node.inputs[0], sweep.addList(node, "shape", sizes)}, {});
}

/// An axis that has its size already needs only a 1.
void storeExpandTarget(Sweep& sweep, NodeId id, const Node& node) {
    if (sweep.constantOf(node.inputs.at(1)))
        return;
    const Formulas from = sweep.shapeOf(node.inputs[0]);
    Formulas target = sweep.elementsOf(node.inputs[1]);
    for (auto&& [size, own] : std::views::zip(target | std::views::reverse, from | std::views::reverse))
        size = size == own ? 1 : size;
    const Integers sizes = onnx_format::numbersOf(target);
    sweep.setInput(id, 1, sweep.addList(node, "shape", sizes));
}

/// The values that hold formulas, and the Shape nodes from which a dimension can be read at once.
class KnownSizes {
public:
    explicit KnownSizes(Sweep& sweep) : m_sweep(sweep) {}

    void reuseOrRemember(NodeId id, const Node& node, const Fact& fact) {
        const ValueId output = node.outputs[0];
        std::string key;
        appendSignature(key, fact.type);
        for (const Dim& dim : *fact.elements)
            appendSignature(key, dim.size ? std::to_string(*dim.size) : dim.name);
        std::vector<ValueId>& holders = m_holders[key];
        const auto earlier = std::ranges::find_if(holders, [&](ValueId value) { return isVisible(value, node); });
        if (earlier != holders.end())
            return m_sweep.forward(output, m_sweep.current(*earlier));
        holders.push_back(output);
        if (node.op.type == "Shape")
            for (const Dim& dim : *fact.elements)
                m_shapes[dim.name].push_back(id);
        else if (fact.type.element == ElementType::Int64 && fact.type.shape.value().size() == 1)
            readDirectly(id, node, *fact.elements);
    }

private:
    bool isVisible(ValueId value, const Node& reader) const {
        return m_sweep.model().encloses(m_sweep.model().value(m_sweep.current(value)).graph, reader.graph);
    }

    /// Takes a run of dimensions from their tensor with one node, in place of all that picked them apart.
    void readDirectly(NodeId id, const Node& node, const Shape& wanted) {
        constexpr std::int64_t firstOpsetWithRanges = 15;
        const auto named = std::ranges::find_if(wanted, [](const Dim& dim) { return !dim.size; });
        for (const NodeId source : named == wanted.end() ? std::vector<NodeId>() : m_shapes[named->name]) {
            const Node shape = m_sweep.model().node(source);
            if (!shape.outputs[0] || !isVisible(shape.outputs[0], node))
                continue;
            const bool hasRanges = m_sweep.opsetOf(node) >= firstOpsetWithRanges;
            const Shape all = m_sweep.typeOf(shape.inputs.at(0)).shape.value();
            const auto run = std::ranges::search(all, wanted);
            if (run.empty())
                continue;
            const std::int64_t start = run.begin() - all.begin();
            const std::int64_t end = run.end() - all.begin();
            if (hasRanges)
                m_sweep.rewrite(id, "Shape", shape.inputs, {{"start", start}, {"end", end}});
            else if (!isOneOf(node, {"Gather", "Slice"}) || !m_sweep.producerOf(node, 0, {"Shape"}))
                m_sweep.rewrite(
                    id, "Gather",
                    {shape.outputs[0], m_sweep.addList(node, "axes", {std::from_range, std::views::iota(start, end)})},
                    {});
            return;
        }
    }

    Sweep& m_sweep;
    std::unordered_map<std::string, std::vector<ValueId>> m_holders;
    std::unordered_map<std::string, std::vector<NodeId>> m_shapes;
};

} // namespace

std::optional<Integers> reshapeTargetFor(const Formulas& from, const Formulas& to) {
    Integers target;
    bool restMayBeEmpty = false;
    for (std::size_t axis = 0; axis < to.size(); ++axis) {
        const std::int64_t number = to[axis].number().value_or(0);
        const bool isCopied = axis < from.size() && from[axis] == to[axis];
        target.push_back(number > 0 ? number : isCopied ? 0 : -1);
        restMayBeEmpty |= target.back() == 0 && !to[axis].isAtLeast(1);
    }
    // Beside a size of 0, any number would do for the -1, and so runtimes refuse it.
    const auto open = std::ranges::count(target, -1);
    return open == 0 || (open == 1 && !restMayBeEmpty) ? std::optional(target) : std::nullopt;
}

void reduceShapeArithmetic(Sweep& sweep) {
    KnownSizes known(sweep);
    sweep.forEach({}, [&](NodeId id, const Node& node) {
        if (node.op.type == "Reshape")
            onnx_format::attempt([&] { storeReshapeTarget(sweep, id, node); });
        else if (node.op.type == "Expand")
            onnx_format::attempt([&] { storeExpandTarget(sweep, id, node); });
        if (node.op.type == "Constant" || node.outputs.size() != 1)
            return;
        const Fact& fact = sweep.factOf(node.outputs[0]);
        if (fact.data)
            sweep.store(node.outputs[0],
                        std::make_shared<const Tensor>(Tensor{fact.type.element,
                                                              onnx_format::numbersOf(sizesOf(fact.type.shape.value())),
                                                              Blob(*fact.data)}));
        else if (fact.elements && !isFloating(fact.type.element) && std::ranges::all_of(*fact.elements, &Dim::known))
            known.reuseOrRemember(id, node, fact);
    });
}

} // namespace netwright::simplification
