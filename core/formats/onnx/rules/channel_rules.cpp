#include "core/base/text.h"
#include "core/formats/onnx/rules/rules.h"
#include "core/graph/abilities.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright::onnx_format {
namespace {

ChannelEnd in(std::size_t slot, std::size_t axis) {
    return {false, slot, axis};
}

ChannelEnd out(std::size_t axis, std::size_t slot = 0) {
    return {true, slot, axis};
}

bool isOneOf(const std::string& op, std::string_view names) {
    return std::ranges::any_of(std::views::split(names, ' '), [&](auto name) { return std::string_view(name) == op; });
}

/// The quotient of two sizes, if it is a whole number.
std::optional<std::int64_t> ratioOf(const Formula& a, const Formula& b) {
    return (a / b) * b == a ? (a / b).number() : std::nullopt;
}

class RuleWriter {
public:
    RuleWriter(const InferenceRequest& request, std::span<const Type> results)
        : m_node(request), m_results(results), m_op(m_node.op()), m_kind(kindOfOperator(request.node.op)) {}

    ChannelRule write() {
        if (m_op == "Conv" || m_op == "ConvTranspose")
            convolution();
        else if (m_op == "Gemm" || m_op == "MatMul")
            product();
        else if (m_op == "BatchNormalization" || m_op == "InstanceNormalization")
            perChannel(1);
        else if (isOneOf(m_op, "QuantizeLinear DequantizeLinear") && m_node.integer("block_size", 0) == 0)
            perChannel(m_node.integer("axis", 1));
        else if (isOneOf(m_op, "Reshape Flatten Squeeze Unsqueeze"))
            reshaping();
        else if (m_op.starts_with("Reduce"))
            reduction();
        else if (m_op == "Concat" || m_op == "Split")
            joinOrSplit();
        else if (m_op == "Slice")
            slice();
        else if (m_op == "Gather")
            gather();
        else if (m_op == "Transpose")
            transpose();
        else if (m_op == "DepthToSpace" || m_op == "SpaceToDepth")
            shuffle();
        else if (m_op == "GroupNormalization")
            wholeGroups();
        else if (m_op.ends_with("Pool") || isOneOf(m_op, "Pad Resize Upsample"))
            spatial();
        else if (m_op == "Shape" || m_op == "Size" || m_op == "ConstantOfShape")
            unbound(m_op == "ConstantOfShape");
        else if (isOneOf(m_op, "Cast Expand LRN LpNormalization Dropout Identity"))
            broadcast(1);
        else if (isOneOf(m_op, "LayerNormalization RMSNormalization") || m_kind == OperatorKind::Activation ||
                 (m_kind == OperatorKind::Arithmetic && !m_node.attribute("broadcast")))
            broadcast(m_node.count());
        return m_rule;
    }

    std::vector<Adjustment> adjust(const CountKept& kept) const {
        const auto keptOf = [&](const ChannelEnd& end) { return kept(end, sizeOf(end).value()); };
        if (const std::int64_t groups = m_op.starts_with("Conv") ? m_node.integer("group", 1) : 1; groups > 1) {
            const std::int64_t each = sizeOf(in(0, 1)).value() / groups;
            const auto remains = [&](std::int64_t group) {
                return kept(in(0, 1), (group + 1) * each) > kept(in(0, 1), group * each);
            };
            return {{"group",
                     0,
                     {static_cast<std::int64_t>(
                         std::ranges::count_if(std::views::iota(std::int64_t{0}, groups), remains))}}};
        }
        if (m_op == "GroupNormalization")
            return {{"num_groups", 0, {keptOf(in(0, 1)) * m_node.integer("num_groups", 1) / sizeOf(in(0, 1)).value()}}};
        if (m_op == "Split") {
            const std::size_t axis = axisIn(shape(false, 0).size(), m_node.integer("axis", 0));
            if (!sizeOf(in(0, axis)) || (keptOf(in(0, axis)) == sizeOf(in(0, axis)) && !m_node.has(1)))
                return {};
            Adjustment parts{m_node.opset() < 13 ? "split" : "", 1};
            for (std::size_t slot = 0; slot < m_results.size(); ++slot)
                parts.numbers.emplace_back(keptOf(out(axis, slot)));
            return {parts, {"num_outputs"}};
        }
        return m_op == "Slice" ? sliceBounds(kept) : statedSizes(kept);
    }

private:
    Formulas shape(bool isOutput, std::size_t slot) const {
        return isOutput ? sizesOf(m_results[slot].shape.value()) : m_node.shape(slot);
    }
    std::optional<std::int64_t> sizeOf(const ChannelEnd& end) const {
        return shape(end.isOutput, end.slot).at(end.axis).number();
    }
    std::size_t rank() const { return shape(true, 0).size(); }

    /// The first end gives the size.
    void tie(const std::vector<ChannelEnd>& ends) {
        if (const auto size = sizeOf(ends.front())) {
            ChannelTie& made = m_rule.ties.emplace_back(*size);
            for (const ChannelEnd& end : ends)
                made.members.push_back({end});
        }
    }

    /// Adds the axis of an input that lines up with one of the output from the right, unless it is broadcast.
    void addAligned(std::vector<ChannelEnd>& ends, std::size_t slot, std::size_t axis) const {
        const std::size_t own = m_node.has(slot) ? shape(false, slot).size() : 0;
        if (axis + own >= rank() && sizeOf(in(slot, axis + own - rank())) != 1)
            ends.push_back(in(slot, axis + own - rank()));
    }

    void broadcast(std::size_t inputs) {
        for (std::size_t axis = 0; axis < rank(); ++axis) {
            std::vector<ChannelEnd> ends{out(axis)};
            for (std::size_t slot = 0; slot < inputs; ++slot)
                addAligned(ends, slot, axis);
            if (m_op == "Dropout" && m_results.size() > 1 && m_results[1].shape)
                ends.push_back(out(axis, 1));
            tie(ends);
        }
    }

    void unbound(bool isOutput) {
        for (std::size_t axis = 0; axis < shape(isOutput, 0).size(); ++axis)
            tie({{isOutput, 0, axis}});
    }

    void perChannel(std::int64_t along) {
        for (std::size_t axis = 0; axis < rank(); ++axis) {
            std::vector<ChannelEnd> ends{out(axis), in(0, axis)};
            for (std::size_t slot = 1; slot < m_node.count(); ++slot)
                if (m_node.has(slot) && productOf(shape(false, slot)) != 1 && axis == axisIn(rank(), along))
                    ends.push_back(in(slot, 0));
            tie(ends);
        }
    }

    void convolution() {
        const bool transposed = m_op == "ConvTranspose";
        const std::int64_t groups = m_node.integer("group", 1);
        std::vector<ChannelEnd> read{in(0, 1)};
        std::vector<ChannelEnd> made{out(1)};
        if (m_node.has(2))
            made.push_back(in(2, 0));
        (transposed ? read : made).push_back(in(1, 0));
        if (groups == 1)
            (transposed ? made : read).push_back(in(1, 1));
        const bool depthwise = groups > 1 && sizeOf(in(1, 1)) == 1;
        m_rule.filters = {in(1, transposed && groups == 1 ? 1 : 0), out(1), depthwise};
        if (depthwise) {
            ChannelTie& whole = m_rule.ties.emplace_back(groups);
            for (const ChannelEnd& end : std::array{read, made} | std::views::join)
                whole.members.push_back({.end = end, .inner = sizeOf(end).value() / groups});
            return;
        }
        tie(read);
        tie(made);
        if (groups > 1)
            m_rule.grouping = {groups, 1, transposed ? in(0, 1) : out(1), transposed ? out(1) : in(0, 1)};
    }

    void product() {
        const std::size_t a = shape(false, 0).size();
        const std::size_t b = shape(false, 1).size();
        if (a < 2 || b < 2)
            return;
        const std::size_t turnA = m_node.integer("transA", 0) != 0 ? 1 : 0;
        const std::size_t turnB = m_node.integer("transB", 0) != 0 ? 1 : 0;
        tie({in(1, b - 2 + turnB), in(0, a - 1 - turnA)});
        for (std::size_t axis = 0; axis < rank(); ++axis) {
            std::vector<ChannelEnd> ends{out(axis)};
            addAligned(ends, 2, axis);
            if (axis + 2 >= rank())
                ends.push_back(axis + 1 == rank() ? in(1, b - 1 - turnB) : in(0, a - 2 + turnA));
            for (std::size_t slot = 0; slot < 2 && axis + 2 < rank(); ++slot)
                addAligned(ends, slot, axis);
            tie(ends);
        }
        m_rule.filters = {in(1, b - 1 - turnB), out(rank() - 1)};
    }

    /// An axis of one side may be a factor of an axis of the other.
    void reshaping() {
        const auto before = [](const Formulas& sizes, std::size_t axis) {
            return productOf(std::span(sizes).first(axis));
        };
        const auto behind = [](const Formulas& sizes, std::size_t axis) {
            return productOf(std::span(sizes).subspan(axis + 1));
        };
        for (const bool partIsOutput : {false, true}) {
            const Formulas parts = shape(partIsOutput, 0);
            const Formulas wholes = shape(!partIsOutput, 0);
            for (std::size_t part = 0; part < parts.size(); ++part)
                for (std::size_t whole = 0; whole < wholes.size() && parts[part].number() > 1; ++whole) {
                    const std::optional<std::int64_t> share = ratioOf(wholes[whole], parts[part]);
                    auto outer = ratioOf(before(parts, part), before(wholes, whole));
                    auto inner = ratioOf(behind(parts, part), behind(wholes, whole));
                    // One side is enough where the other has an unknown size.
                    if (share && !outer && inner && !before(parts, part).known())
                        outer = ratioOf(*share, *inner);
                    if (share && outer && inner && Formula(*outer) * *inner == *share && (*share > 1 || !partIsOutput))
                        m_rule.ties.push_back(
                            {*parts[part].number(),
                             {{{partIsOutput, 0, part}}, {{!partIsOutput, 0, whole}, 0, *inner, *outer}},
                             true});
                }
        }
    }

    void reduction() {
        const std::size_t count = shape(false, 0).size();
        std::vector<bool> reduced(count);
        for (const Formula& axis : m_node.list("axes", 1, firstNumbers(count)))
            reduced[axisIn(count, axis)] = true;
        for (std::size_t axis = 0, next = 0; axis < count; ++axis) {
            reduced[axis] ? tie({in(0, axis)}) : tie({in(0, axis), out(next)});
            next += !reduced[axis] || rank() == count ? 1 : 0;
        }
    }

    void joinOrSplit() {
        const bool splits = m_op == "Split";
        const std::size_t count = splits ? m_results.size() : m_node.count();
        const std::size_t along = axisIn(rank(), m_node.integer("axis", 0));
        for (std::size_t axis = 0; axis < rank(); ++axis) {
            std::vector<ChannelEnd> ends{{!splits, 0, axis}};
            for (std::size_t slot = 0; slot < count; ++slot)
                ends.push_back({splits, slot, axis});
            if (axis != along)
                tie(ends);
            else if (std::ranges::all_of(ends, [&](const ChannelEnd& end) { return sizeOf(end).has_value(); }))
                for (std::int64_t offset = 0; const ChannelEnd& part : ends | std::views::drop(1))
                    offset += m_rule.ties
                                  .emplace_back(*sizeOf(part),
                                                std::vector<ChannelTie::Member>{{part}, {ends.front(), offset}})
                                  .size;
        }
    }

    void slice() {
        for (std::size_t axis = 0; const auto& [start, step, count] : stridesOf(m_node)) {
            if (step == 1 && start.number() && count.number())
                m_rule.ties.push_back({*count.number(), {{out(axis)}, {in(0, axis), *start.number()}}});
            ++axis;
        }
    }

    std::vector<Adjustment> sliceBounds(const CountKept& kept) const {
        const bool inAttributes = m_node.attribute("starts") != nullptr;
        std::vector<Adjustment> bounds{{inAttributes ? "starts" : "", 1}, {inAttributes ? "ends" : "", 2}};
        const std::vector<Stride> strides = stridesOf(m_node);
        for (const Formula& given : m_node.list("axes", 3, firstNumbers(m_node.list("starts", 1).size()))) {
            const ChannelEnd end = in(0, axisIn(strides.size(), given));
            const auto& [start, step, count] = strides[end.axis];
            const bool shrinks = sizeOf(end) && kept(end, *sizeOf(end)) != sizeOf(end);
            bounds[0].numbers.push_back(shrinks ? std::optional(kept(end, start.number().value()))
                                                : m_node.list("starts", 1).at(bounds[0].numbers.size()).number());
            bounds[1].numbers.push_back(shrinks ? std::optional(kept(end, (start + count).number().value()))
                                                : m_node.list("ends", 2).at(bounds[1].numbers.size()).number());
        }
        return bounds;
    }

    /// For operators with an input that spells out the sizes of their result.
    std::vector<Adjustment> statedSizes(const CountKept& kept) const {
        const std::size_t slot = m_op == "ConstantOfShape" ? 0 : m_op == "Resize" ? 3 : 1;
        if (!isOneOf(m_op, "ConstantOfShape Expand Reshape Resize") || !m_node.has(slot))
            return {};
        const Formulas stated = m_node.wholes(slot);
        const Formulas axes = m_node.list("axes", SIZE_MAX);
        Adjustment sizes{"", slot};
        for (std::size_t at = 0; at < stated.size(); ++at) {
            const ChannelEnd end = out(axes.empty() ? at + rank() - stated.size() : axisIn(rank(), axes.at(at)));
            const bool follows = stated[at].number().value_or(2) <= 1 || !sizeOf(end) ||
                                 (!stated[at].number() && kept(end, *sizeOf(end)) == sizeOf(end));
            sizes.numbers.push_back(follows ? std::nullopt : std::optional(kept(end, *sizeOf(end))));
        }
        return {sizes};
    }

    void gather() {
        const std::size_t count = shape(false, 0).size();
        const std::size_t along = axisIn(count, m_node.integer("axis", 0));
        for (std::size_t axis = 0; axis < count; ++axis)
            if (axis != along)
                tie({in(0, axis), out(axis < along ? axis : axis + rank() - count)});
    }

    void transpose() {
        for (std::size_t axis = 0;
             const Formula& source :
             m_node.list("perm", SIZE_MAX, Formulas(std::from_range, firstNumbers(rank()) | std::views::reverse)))
            tie({out(axis++), in(0, axisIn(rank(), source))});
    }

    /// A channel of the large picture is one for each place in a block of the small one.
    void shuffle() {
        const bool grows = m_op == "DepthToSpace";
        const std::int64_t places = m_node.integer("blocksize", 1) * m_node.integer("blocksize", 1);
        const bool areAdjacent = m_node.word("mode") == "CRD";
        const ChannelEnd large = grows ? out(1) : in(0, 1);
        m_rule.ties.push_back(
            {sizeOf(large).value(),
             {{large}, {grows ? in(0, 1) : out(1), 0, areAdjacent ? places : 1, areAdjacent ? 1 : places}}});
    }

    /// Only whole groups can go without changing the statistics of the channels that stay.
    void wholeGroups() {
        const std::int64_t groups = std::max<std::int64_t>(m_node.integer("num_groups", 1), 1);
        ChannelTie& whole = m_rule.ties.emplace_back(groups);
        for (const ChannelEnd& end : {in(0, 1), out(1), in(1, 0), in(2, 0)})
            whole.members.push_back({.end = end, .inner = sizeOf(end).value() / groups});
    }

    void spatial() {
        const Formulas pads = m_op == "Pad" && !m_node.has(3) ? m_node.list("pads", 1) : Formulas(2 * rank(), 0);
        for (std::size_t axis = 0; axis < (m_op.ends_with("Pool") ? 2 : rank()); ++axis)
            if (sizeOf(in(0, axis)) == sizeOf(out(axis)) && pads.at(axis) == 0 && m_results.size() == 1)
                tie({out(axis), in(0, axis)});
    }

    Operands m_node;
    std::span<const Type> m_results;
    const std::string& m_op;
    OperatorKind m_kind;
    ChannelRule m_rule;
};

} // namespace

ChannelRule channelRuleOf(const InferenceRequest& request, std::span<const Type> results) {
    ChannelRule rule;
    if (request.node.op.domain.empty() && !results.empty())
        attempt([&] { rule = RuleWriter(request, results).write(); });
    return rule;
}

std::vector<Adjustment> adjustToChannels(const InferenceRequest& request, std::span<const Type> results,
                                         const CountKept& kept) {
    std::vector<Adjustment> adjustments;
    attempt([&] { adjustments = RuleWriter(request, results).adjust(kept); });
    return adjustments;
}

} // namespace netwright::onnx_format
