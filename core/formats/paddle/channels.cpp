#include "core/base/text.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/paddle/lower.h"
#include "core/graph/abilities.h"

#include <algorithm>
#include <ranges>

namespace netwright::paddle_format {
namespace {

/// The ONNX node whose channels behave as a Paddle node's do, so that ONNX's rules can answer for it.
class Twin {
public:
    Twin(const Operation& operation, const InferenceRequest& request) : m_operation(operation), m_request(request) {
        const std::string& type = operation.type();
        const auto isOneOf = [&](std::string_view types) { return std::ranges::contains(split(types, ' '), type); };
        if (operation.isChannelsLast())
            return;
        if (type.contains("conv2d"))
            become(type.ends_with("transpose") ? "ConvTranspose" : "Conv", {"Input", "Filter", "Bias"},
                   {{"group", operation.integer("groups", 1)}});
        else if (type == "batch_norm")
            become("BatchNormalization", {"X", "Scale", "Bias", "Mean", "Variance"});
        else if (type.starts_with("matmul"))
            become("Gemm", {"X", "Y"}, {{"transA", isTurned("X")}, {"transB", isTurned("Y")}});
        else if (type.starts_with("elementwise_") && !type.ends_with("_grad"))
            lineUp();
        else if (type == "pool2d" || isOneOf("nearest_interp nearest_interp_v2 bilinear_interp bilinear_interp_v2"))
            become("MaxPool", {"X"});
        else if (isOneOf("reshape2 flatten_contiguous_range squeeze2 unsqueeze2"))
            become("Flatten", {"X"});
        else if (isOneOf("concat split") && !operation.isPir() && operation.inputsOf("AxisTensor").empty() &&
                 operation.inputsOf("SectionsTensorList").empty())
            become(type == "split" ? "Split" : "Concat", {"X"}, {{"axis", operation.integer("axis")}});
        else if (type == "transpose2")
            become("Transpose", {"X"}, {{"perm", operation.integers(operation.isPir() ? "perm" : "axis")}});
        else if (isOneOf("reduce_mean reduce_sum") && !operation.flag("reduce_all") &&
                 !operation.integers("dim").empty())
            become("ReduceMean", {"X"}, {{"axes", operation.integers("dim")}});
        else if (isOneOf("shape shape64"))
            become("Shape", {"Input"});
        else if (isOneOf("relu relu6 sigmoid tanh exp sqrt leaky_relu hard_sigmoid hard_swish swish gelu softmax clip "
                         "scale dropout cast assign"))
            become("Identity", {"X"});
    }

    ChannelRule rule(std::span<const Type> results) const {
        ChannelRule found = ask([&](const InferenceRequest& request) {
            return onnx_format::dialect().ability<PrunesChannels>()->channelRuleOf(request, ownOf(results));
        });
        for (ChannelTie& tie : found.ties)
            for (ChannelTie::Member& member : tie.members)
                member.end = original(member.end);
        if (found.filters)
            found.filters->weights = original(found.filters->weights);
        return found;
    }

    /// Only convolutions are asked, whose inputs have the same positions in both.
    std::vector<Adjustment> adjustGroups(std::span<const Type> results, const CountKept& kept) const {
        std::vector<Adjustment> found = ask([&](const InferenceRequest& request) {
            return onnx_format::dialect().ability<PrunesChannels>()->adjustToChannels(request, ownOf(results), kept);
        });
        for (Adjustment& adjustment : found)
            adjustment.attribute = "groups";
        return found;
    }

private:
    void become(std::string type, std::initializer_list<const char*> slots, std::vector<Attribute> attributes = {}) {
        m_node = {.op = {std::move(type)}, .attributes = std::move(attributes)};
        for (const char* slot : slots)
            for (const std::size_t position : m_operation.inputsOf(slot)) {
                m_positions.push_back(position);
                m_node.inputs.push_back(m_request.node.inputs[position]);
                m_facts.push_back(*m_request.inputs[position]);
            }
    }

    std::int64_t isTurned(const std::string& slot) const { return m_operation.isTransposed(slot) ? 1 : 0; }

    void lineUp() {
        become("Add", {"X", "Y"});
        const std::int64_t axis = m_operation.integer("axis", -1);
        if (m_facts.size() != 2 || !m_facts[0].type.shape || !m_facts[1].type.shape || axis < 0)
            return;
        Shape& a = *m_facts[0].type.shape;
        Shape& b = *m_facts[1].type.shape;
        const std::int64_t rank = std::max(std::ssize(a), std::ssize(b)) - axis;
        for (Shape& lower = a.size() < b.size() ? a : b; std::ssize(lower) < rank;)
            lower.push_back({1});
    }

    std::span<const Type> ownOf(std::span<const Type> results) const {
        return results.first(m_node.op.type == "Split" ? results.size() : std::min<std::size_t>(results.size(), 1));
    }

    ChannelEnd original(ChannelEnd end) const {
        end.slot = end.isOutput ? end.slot : m_positions.at(end.slot);
        return end;
    }

    template <class Ask>
    std::invoke_result_t<Ask, InferenceRequest> ask(const Ask& asking) const {
        static const Opsets opsets{{"", 13}};
        std::vector<const Fact*> inputs;
        for (const Fact& fact : m_facts)
            inputs.push_back(&fact);
        return inputs.empty() ? std::invoke_result_t<Ask, InferenceRequest>()
                              : asking({m_node, m_node.attributes, opsets, inputs});
    }

    const Operation& m_operation;
    const InferenceRequest& m_request;
    Node m_node;
    std::vector<std::size_t> m_positions;
    std::vector<Fact> m_facts;
};

/// `mul` flattens X first, so each of its channels is a run of Y's rows.
ChannelRule ruleOfFlatProduct(const Operation& operation, const InferenceRequest& request) {
    if (request.inputs.size() != 2 || !request.inputs[0] || !request.inputs[1] ||
        operation.integer("x_num_col_dims", 1) != 1 || operation.integer("y_num_col_dims", 1) != 1)
        return {};
    const Shape x = request.inputs[0]->type.shape.value_or(Shape());
    const Shape y = request.inputs[1]->type.shape.value_or(Shape());
    if (x.size() < 2 || y.size() != 2 || x[1].size.value_or(0) <= 0 || !y[0].size || !y[1].size ||
        *y[0].size % *x[1].size != 0)
        return {};
    const ChannelEnd columns{false, 1, 1};
    const ChannelEnd made{true, 0, 1};
    return {{{*x[1].size, {{{false, 0, 1}}, {.end = {false, 1, 0}, .inner = *y[0].size / *x[1].size}}},
             {*y[1].size, {{made}, {columns}}}},
            ChannelRule::Filters{columns, made}};
}

std::vector<Adjustment> adjustReshape(const Operation& operation, const Shape& result, const CountKept& kept) {
    std::vector<std::optional<std::int64_t>> sizes;
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
        const std::optional<std::int64_t> now =
            result[axis].size.transform([&](std::int64_t size) { return kept({true, 0, axis}, size); });
        sizes.push_back(now == result[axis].size ? std::nullopt : now);
    }
    if (std::ranges::none_of(sizes, &std::optional<std::int64_t>::has_value))
        return {};
    std::vector<Adjustment> adjustments;
    for (const auto& [position, size] : std::views::zip(operation.inputsOf("ShapeTensor"), sizes))
        adjustments.push_back({"", position, {size}});
    for (const std::size_t position : operation.inputsOf("Shape"))
        adjustments.push_back({"", position, sizes});
    // A 0 or a -1 follows by itself.
    const Integers stated = operation.integers("shape");
    for (auto&& [size, given] : std::views::zip(sizes, stated))
        size = given > 0 ? size : std::nullopt;
    if (stated.size() == sizes.size())
        adjustments.push_back({"shape", 0, sizes});
    return adjustments;
}

std::vector<Adjustment> adjustSplit(const Operation& operation, std::span<const Type> results, const CountKept& kept) {
    Adjustment sections{"sections"};
    bool shrinks = false;
    for (const auto& [slot, result] : std::views::enumerate(results)) {
        const Shape shape = result.shape.value_or(Shape());
        const auto axis = static_cast<std::size_t>(operation.integer("axis") +
                                                   (operation.integer("axis") < 0 ? std::ssize(shape) : 0));
        if (axis >= shape.size() || !shape[axis].size)
            return {};
        shrinks |= sections.numbers.emplace_back(
                       kept({true, static_cast<std::size_t>(slot), axis}, *shape[axis].size)) != shape[axis].size;
    }
    if (!shrinks)
        return {};
    if (operation.has("num"))
        return {sections, {"num", 0, {0}}};
    return {sections};
}

} // namespace

ChannelRule channelRuleOf(const Operation& operation, const InferenceRequest& request, std::span<const Type> results) {
    if (roleOfType(operation.type()) != Role::Forward)
        return {};
    return operation.type() == "mul" ? ruleOfFlatProduct(operation, request) : Twin(operation, request).rule(results);
}

std::vector<Adjustment> adjustToChannels(const Operation& operation, const InferenceRequest& request,
                                         std::span<const Type> results, const CountKept& kept) {
    if (operation.type() == "reshape2" && !results.empty())
        return adjustReshape(operation, results.front().shape.value_or(Shape()), kept);
    if (operation.type() == "split")
        return adjustSplit(operation, results, kept);
    return operation.type().contains("conv2d") ? Twin(operation, request).adjustGroups(results, kept)
                                               : std::vector<Adjustment>();
}

} // namespace netwright::paddle_format
