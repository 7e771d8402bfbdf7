#include "core/base/error.h"
#include "core/formats/idioms.h"
#include "core/formats/tflite/operators.h"

#include <ranges>

namespace netwright::tflite_format {
namespace {

/// One node's inputs and options, with a member for each rule.
class Mover {
public:
    using Results = Values;

    Mover(Lowering& onnx, const Node& node, const Results& inputs)
        : m_onnx(onnx), m_node(node), m_options(node), m_in(inputs) {}

    Results reshape() {
        const bool hasList = m_in.size() > 1 && m_in[1] && m_onnx.rankOf(m_in[1]).value_or(1) == 1;
        if (hasList)
            return {m_onnx.add("Reshape", {m_in[0], listAt(1)})};
        // One that an edit has added only copies.
        return {m_options.has("new_shape") || !m_node.record.empty()
                    ? reshaped(m_onnx, m_in.at(0), m_options.integers("new_shape"))
                    : m_in.at(0)};
    }

    Results squeeze() {
        const Integers axes = m_options.integers("squeeze_dims");
        return {axes.empty() ? m_onnx.add("Squeeze", {m_in.at(0)}) : squeezed(m_onnx, m_in.at(0), axes)};
    }

    Results expandDims() { return {unsqueezed(m_onnx, m_in.at(0), constantAt(1))}; }
    Results transpose() {
        Integers order = constantAt(1);
        for (std::int64_t& axis : order)
            axis = plainAxis(m_onnx, m_in[0], axis);
        return {transposed(m_onnx, m_in[0], order)};
    }
    Results concatenate() { return {m_onnx.add("Concat", m_in, {{"axis", m_options.integer("axis")}})}; }

    Results pack() {
        Results parts;
        for (const ValueId input : m_in)
            parts.push_back(unsqueezed(m_onnx, input, {m_options.integer("axis")}));
        return {m_onnx.add("Concat", parts, {{"axis", m_options.integer("axis")}})};
    }

    Results unpack() {
        Results parts =
            m_onnx.addWithOutputs(m_node.outputs.size(), "Split", {m_in.at(0)}, {{"axis", m_options.integer("axis")}});
        for (ValueId& part : parts)
            part = squeezed(m_onnx, part, {m_options.integer("axis")});
        return parts;
    }

    Results splitEvenly() {
        return m_onnx.addWithOutputs(m_node.outputs.size(), "Split", {m_in.at(1)}, {{"axis", constantAt(0).at(0)}});
    }

    Results splitBySizes() {
        const std::int64_t axis = plainAxis(m_onnx, m_in.at(0), constantAt(2).at(0));
        Integers sizes = constantAt(1);
        if (const auto rest = std::ranges::find(sizes, -1); rest != sizes.end())
            *rest = sizeAlong(axis) - std::ranges::fold_left(sizes, std::int64_t{1}, std::plus());
        return m_onnx.addWithOutputs(m_node.outputs.size(), "Split", {m_in[0], m_onnx.integers(sizes)},
                                     {{"axis", axis}});
    }

    /// A size of -1 reaches to the end.
    Results slice() {
        const ValueId starts = listAt(1);
        if (m_onnx.numbersIn(m_in[1]) && m_onnx.numbersIn(m_in.at(2))) {
            Integers ends = constantAt(2);
            for (auto&& [end, start] : std::views::zip(ends, constantAt(1)))
                end = end < 0 ? INT64_MAX : start + end;
            return {m_onnx.add("Slice", {m_in[0], starts, m_onnx.integers(ends)})};
        }
        const ValueId sizes = listAt(2);
        const ValueId ends = m_onnx.add("Where", {withNumber(m_onnx, "Less", sizes, 0), m_onnx.add("Shape", {m_in[0]}),
                                                  m_onnx.add("Add", {starts, sizes})});
        return {m_onnx.add("Slice", {m_in[0], starts, ends})};
    }

    Results stridedSlice() {
        const Integers steps = constantAt(3);
        if (m_options.flag("offset") || steps.size() > 31 || std::ranges::contains(steps, 0))
            refuse("Its strides or offsets are not converted.");
        const auto isSet = [this](const char* mask, std::int64_t at) {
            return (m_options.integer(mask) >> at & 1) != 0;
        };
        Integers axes;
        Integers strides;
        Integers removed;
        Integers added;
        Results starts;
        Results ends;
        for (std::int64_t at = 0, axis = 0; at < std::ssize(steps); ++at) {
            if (isSet("ellipsis_mask", at)) {
                axis = knownRank(m_onnx, m_in[0]);
                for (std::int64_t later = at + 1; later < std::ssize(steps); ++later)
                    axis -= isSet("new_axis_mask", later) ? 0 : 1;
            } else if (isSet("new_axis_mask", at)) {
                added.push_back(axis - std::ssize(removed) + std::ssize(added));
            } else {
                const bool shrinks = isSet("shrink_axis_mask", at);
                const bool goesBack = steps[at] < 0 && !shrinks;
                starts.push_back(isSet("begin_mask", at) ? m_onnx.integers({goesBack ? -1 : 0}) : elementAt(1, at));
                ends.push_back(shrinks                 ? after(starts.back())
                               : isSet("end_mask", at) ? m_onnx.integers({goesBack ? INT64_MIN : INT64_MAX})
                                                       : elementAt(2, at));
                strides.push_back(shrinks ? 1 : steps[at]);
                if (shrinks)
                    removed.push_back(axis);
                axes.push_back(axis++);
            }
        }
        ValueId result = m_in[0];
        if (!axes.empty())
            result = m_onnx.add("Slice", {result, joinedList(starts), joinedList(ends), m_onnx.integers(axes),
                                          m_onnx.integers(strides)});
        result = removed.empty() ? result : squeezed(m_onnx, result, removed);
        return {added.empty() ? result : unsqueezed(m_onnx, result, added)};
    }

    Results pad() {
        const bool mirrors = m_node.op.type == "MIRROR_PAD";
        if (mirrors && m_options.string("mode", "REFLECT") != "REFLECT")
            refuse("A mirror that repeats the edge has no counterpart.");
        Results operands{m_in.at(0), marginsAt(1)};
        if (m_in.size() > 2 && m_in[2])
            operands.push_back(reshaped(m_onnx, m_in[2], {}));
        return {m_onnx.add("Pad", operands, {{"mode", std::string(mirrors ? "reflect" : "constant")}})};
    }

    Results gather() {
        if (m_options.flag("batch_dims"))
            refuse("batch_dims is not converted.");
        return {m_onnx.add("Gather", m_in, {{"axis", m_options.integer("axis")}})};
    }

    Results lookUp() { return {m_onnx.add("Gather", {m_in.at(1), m_in.at(0)})}; }
    Results gatherByTuples() {
        return {m_onnx.add("GatherND", {m_in.at(0), castTo(m_onnx, m_in.at(1), ElementType::Int64)})};
    }
    Results repeat() { return {m_onnx.add(m_node.op.type == "TILE" ? "Tile" : "Expand", {m_in.at(0), listAt(1)})}; }
    Results reverse() { return {flipped(m_onnx, m_in.at(0), constantIntegers(m_onnx, m_in.at(1)))}; }
    Results fill() { return {m_onnx.add("Expand", {m_in.at(1), listAt(0)})}; }
    Results shape() {
        return {castTo(m_onnx, m_onnx.add("Shape", m_in), elementFrom(m_node, "out_type", ElementType::Int32))};
    }

    /// A negative index marks nothing.
    Results oneHot() {
        const std::int64_t rank = knownRank(m_onnx, m_in.at(0));
        const std::int64_t axis = m_options.integer("axis") < 0 ? rank : std::min(m_options.integer("axis"), rank);
        const ValueId depth = castLike(m_onnx, m_in.at(1), m_in[0]);
        Integers shape(rank + 1 - axis, 1);
        shape.front() = -1;
        const ValueId classes =
            reshaped(m_onnx, m_onnx.add("Range", {m_onnx.scalar(0, depth), depth, m_onnx.scalar(1, depth)}), shape);
        return {m_onnx.add(
            "Where", {m_onnx.add("Equal", {unsqueezed(m_onnx, m_in[0], {axis}), classes}), m_in.at(2), m_in.at(3)})};
    }

    Results shuffle() {
        return {withChannelsFirst(m_onnx, m_in.at(0), true, [this](ValueId images) {
            return m_onnx.add(m_node.op.type == "DEPTH_TO_SPACE" ? "DepthToSpace" : "SpaceToDepth", {images},
                              {{"blocksize", m_options.integer("block_size")}});
        })};
    }

    /// Converters spell a dilated convolution with these two.
    Results moveBlocks() {
        const Integers block = constantAt(1);
        const Integers margins = constantAt(2);
        if (block.size() != 2 || margins.size() != 4 || std::ranges::min(block) < 1 ||
            std::ranges::max(block) > INT16_MAX)
            refuse("Only blocks over a height and a width are converted.");
        const auto [height, width, channels] = std::array{sizeAlong(1), sizeAlong(2), sizeAlong(3)};
        if (m_node.op.type == "BATCH_TO_SPACE_ND") {
            const ValueId apart =
                transposed(m_onnx, reshaped(m_onnx, m_in[0], {block[0], block[1], -1, height, width, channels}),
                           {2, 3, 0, 4, 1, 5});
            const ValueId whole = reshaped(m_onnx, apart, {-1, height * block[0], width * block[1], channels});
            return {m_onnx.add(
                "Pad", {whole, m_onnx.integers({0, -margins[0], -margins[2], 0, 0, -margins[1], -margins[3], 0})})};
        }
        const ValueId padded =
            m_onnx.add("Pad", {m_in[0], m_onnx.integers({0, margins[0], margins[2], 0, 0, margins[1], margins[3], 0})});
        const std::int64_t rows = (height + margins[0] + margins[1]) / block[0];
        const std::int64_t columns = (width + margins[2] + margins[3]) / block[1];
        const ValueId apart = transposed(
            m_onnx, reshaped(m_onnx, padded, {-1, rows, block[0], columns, block[1], channels}), {2, 4, 0, 1, 3, 5});
        return {reshaped(m_onnx, apart, {-1, rows, columns, channels})};
    }

private:
    Integers constantAt(std::size_t slot) const { return constantIntegers(m_onnx, m_in.at(slot)); }
    ValueId listAt(std::size_t slot) {
        return m_onnx.numbersIn(m_in.at(slot)) ? m_onnx.integers(constantAt(slot))
                                               : castTo(m_onnx, m_in[slot], ElementType::Int64);
    }

    std::int64_t sizeAlong(std::int64_t axis) const {
        const std::optional<std::int64_t> size = m_onnx.sizeOf(m_in.at(0), axis);
        return size && *size <= INT32_MAX ? *size : throw Refusal("A size of its input is not known.");
    }

    /// As a list of one.
    ValueId elementAt(std::size_t slot, std::int64_t at) {
        return m_onnx.numbersIn(m_in.at(slot)) ? m_onnx.integers({constantAt(slot).at(at)})
                                               : m_onnx.add("Gather", {listAt(slot), m_onnx.integers({at})});
    }

    /// The end of a slice of one element, which for the last is not 0.
    ValueId after(ValueId start) {
        if (const auto known = m_onnx.numbersIn(start))
            return m_onnx.integers({known->at(0) == -1 ? INT64_MAX : static_cast<std::int64_t>(known->at(0)) + 1});
        return m_onnx.add("Where", {withNumber(m_onnx, "Equal", start, -1), m_onnx.integers({INT64_MAX}),
                                    withNumber(m_onnx, "Add", start, 1)});
    }

    ValueId joinedList(const Results& parts) {
        if (parts.size() == 1)
            return parts.front();
        return m_onnx.add("Concat", parts, {{"axis", std::int64_t{0}}});
    }

    /// ONNX lists all that comes before, and then all that comes after.
    ValueId marginsAt(std::size_t slot) {
        if (!m_onnx.numbersIn(m_in.at(slot)))
            return reshaped(m_onnx, transposed(m_onnx, listAt(slot), {1, 0}), {-1});
        const Integers pairs = constantAt(slot);
        Integers margins(std::from_range, pairs | std::views::stride(2));
        margins.append_range(pairs | std::views::drop(1) | std::views::stride(2));
        return m_onnx.integers(margins);
    }

    Lowering& m_onnx;
    const Node& m_node;
    NodeSettings m_options;
    const Results& m_in;
};

} // namespace

Values lowerMovement(Lowering& onnx, const Node& node, const Values& inputs) {
    static const std::map<std::string, Mover::Results (Mover::*)()> rules{{"RESHAPE", &Mover::reshape},
                                                                          {"SQUEEZE", &Mover::squeeze},
                                                                          {"EXPAND_DIMS", &Mover::expandDims},
                                                                          {"TRANSPOSE", &Mover::transpose},
                                                                          {"CONCATENATION", &Mover::concatenate},
                                                                          {"PACK", &Mover::pack},
                                                                          {"UNPACK", &Mover::unpack},
                                                                          {"SPLIT", &Mover::splitEvenly},
                                                                          {"SPLIT_V", &Mover::splitBySizes},
                                                                          {"SLICE", &Mover::slice},
                                                                          {"STRIDED_SLICE", &Mover::stridedSlice},
                                                                          {"PAD", &Mover::pad},
                                                                          {"PADV2", &Mover::pad},
                                                                          {"MIRROR_PAD", &Mover::pad},
                                                                          {"GATHER", &Mover::gather},
                                                                          {"EMBEDDING_LOOKUP", &Mover::lookUp},
                                                                          {"GATHER_ND", &Mover::gatherByTuples},
                                                                          {"TILE", &Mover::repeat},
                                                                          {"BROADCAST_TO", &Mover::repeat},
                                                                          {"REVERSE_V2", &Mover::reverse},
                                                                          {"FILL", &Mover::fill},
                                                                          {"SHAPE", &Mover::shape},
                                                                          {"ONE_HOT", &Mover::oneHot},
                                                                          {"DEPTH_TO_SPACE", &Mover::shuffle},
                                                                          {"SPACE_TO_DEPTH", &Mover::shuffle},
                                                                          {"SPACE_TO_BATCH_ND", &Mover::moveBlocks},
                                                                          {"BATCH_TO_SPACE_ND", &Mover::moveBlocks}};
    const auto rule = rules.find(node.op.type);
    Mover mover(onnx, node, inputs);
    return rule == rules.end() ? Values() : (mover.*rule->second)();
}

} // namespace netwright::tflite_format
