#include "core/edits/onnx/decompose/rewriter.h"
#include <cmath>

/// ONNX Runtime's fused attention. Queries, keys and values are batch × heads × tokens × features once they are split.
namespace netwright::decomposition {
namespace {

ValueId splitIntoHeads(Rewriter& r, ValueId value, std::int64_t heads, std::int64_t width) {
    return r.transposed(r.add("Reshape", {value, Integers{0, 0, heads, width}}), {0, 2, 1, 3});
}

ValueId joinHeads(Rewriter& r, ValueId value, std::int64_t features) {
    return r.add("Reshape", {r.transposed(value, {0, 2, 1, 3}), Integers{0, 0, features}});
}

std::int64_t headsIn(const Rewriter& r, std::string_view attribute) {
    if (r.integer(attribute) < 1)
        r.fail(text("'{}' of {} must be 1 or more", attribute, r.op()));
    return r.integer(attribute);
}

ValueId scoresOf(Rewriter& r, ValueId queries, ValueId keys, std::int64_t width) {
    const double scale = r.real("scale") == 0 ? 1 / std::sqrt(static_cast<double>(width)) : r.real("scale");
    return r.scaled(r.add("MatMul", {queries, r.transposed(keys, {0, 1, 3, 2})}), scale);
}

ValueId hidden(Rewriter& r, ValueId scores, ValueId isHidden) {
    const double lowest = r.element() == ElementType::Float16 ? -65504 : -3e38;
    return r.add("Where", {isHidden, lowest, scores});
}

/// The mask is a length for each sequence, or has a number for each key or for each pair of a query and a key.
ValueId maskedByPadding(Rewriter& r, ValueId scores, std::size_t slot) {
    ValueId isPadding;
    if (r.rank(slot) == 1) {
        const Formula entries = r.operands().shape(slot).front();
        if (alwaysDiffer(entries, r.operands().shape(0).front()))
            r.fail(text("a mask of starts and ends for {} has no counterpart", r.op()));
        const ValueId lengths = r.unsqueezed(r.castTo(r.x(slot), ElementType::Int64), {1, 2, 3});
        isPadding = r.add("Not", {r.add("Less", {r.countTo(r.sizeOf(scores, 3)), lengths})});
    } else if (r.rank(slot) <= 3) {
        isPadding = r.unsqueezed(r.add("Less", {r.x(slot), 1}), r.rank(slot) == 2 ? Integers{1, 2} : Integers{1});
    } else {
        r.fail(text("a mask of four axes for {} has no counterpart", r.op()));
    }
    return r.plus(scores, r.scaled(r.castTo(isPadding, r.element()), r.real("mask_filter_value", -10000)));
}

struct Heads {
    ValueId queries;
    ValueId keys;
    ValueId values;
};

/// The slots are those of the mask and the bias of the scores.
ValueId attend(Rewriter& r, const Heads& heads, std::int64_t width, std::size_t maskSlot, std::size_t biasSlot) {
    ValueId scores = r.plus(scoresOf(r, heads.queries, heads.keys, width), r.x(biasSlot));
    if (r.has(maskSlot))
        scores = maskedByPadding(r, scores, maskSlot);
    if (r.integer("unidirectional") != 0) {
        const ValueId total = r.sizeOf(heads.keys, 2);
        const ValueId past = r.add("Sub", {total, r.sizeOf(heads.queries, 2)});
        const ValueId positions = r.unsqueezed(r.add("Range", {past, total, 1}), {1});
        scores = hidden(r, scores, r.add("Greater", {r.countTo(total), positions}));
    }
    return r.add("MatMul", {r.add("Softmax", {scores}, {{"axis", 3}}), heads.values});
}

void attention(Rewriter& r) {
    r.expect("do_rotary", 0);
    r.expect("past_present_share_buffer", 0);
    const std::int64_t count = headsIn(r, "num_heads");
    Integers sizes = r.list("qkv_hidden_sizes");
    if (sizes.empty())
        sizes.assign(3, r.size(1, 1).value() / 3);
    const ValueId projected = r.plus(r.add("MatMul", {r.x(0), r.x(1)}), r.x(2));
    const std::vector<ValueId> parts = r.addWithOutputs("Split", {projected, sizes}, {{"axis", 2}}, 3);
    Heads heads{splitIntoHeads(r, parts[0], count, sizes.at(0) / count),
                splitIntoHeads(r, parts[1], count, sizes.at(1) / count),
                splitIntoHeads(r, parts[2], count, sizes.at(2) / count)};
    if (r.has(4)) {
        heads.keys = r.add("Concat", {r.add("Gather", {r.x(4), 0}), heads.keys}, {{"axis", 2}});
        heads.values = r.add("Concat", {r.add("Gather", {r.x(4), 1}), heads.values}, {{"axis", 2}});
    }
    r.give(joinHeads(r, attend(r, heads, sizes[0] / count, 3, 5), sizes[2]));
    if (r.wants(1))
        r.give(r.add("Concat", {r.unsqueezed(heads.keys, {0}), r.unsqueezed(heads.values, {0})}, {{"axis", 0}}), 1);
}

void multiHeadAttention(Rewriter& r) {
    if (r.rank(0) != 3 || !r.has(2) || r.has(8) || r.has(9))
        r.fail("MultiHeadAttention with packed inputs or a shared cache has no counterpart");
    const std::int64_t count = headsIn(r, "num_heads");
    const std::int64_t features = r.size(0, 2).value();
    const std::int64_t valueFeatures = r.size(2, -1).value() * (r.rank(2) == 4 ? count : 1);
    const auto prepared = [&](std::size_t slot, std::int64_t size) {
        if (r.rank(slot) == 4)
            return r.x(slot);
        const std::int64_t start = static_cast<std::int64_t>(slot) * features;
        const ValueId bias = r.has(3) ? r.sliced(r.x(3), 0, start, start + size) : ValueId{};
        const ValueId own = splitIntoHeads(r, r.plus(r.x(slot), bias), count, size / count);
        return slot > 0 && r.has(5 + slot) ? r.add("Concat", {r.x(5 + slot), own}, {{"axis", 2}}) : own;
    };
    const Heads heads{prepared(0, features), prepared(1, features), prepared(2, valueFeatures)};
    r.give(joinHeads(r, attend(r, heads, features / count, 4, 5), valueFeatures));
    r.give(heads.keys, 1);
    r.give(heads.values, 2);
}

struct Rotation {
    /// By batch and token.
    ValueId positions;
    /// The slot of the table of cosines. That of the sines follows it.
    std::size_t tables = 0;
    bool isInterleaved = false;
};

ValueId rotated(Rewriter& r, ValueId heads, std::int64_t width, const Rotation& rotation) {
    const std::int64_t half = r.size(rotation.tables, 1).value();
    const auto lookUp = [&](std::size_t slot) {
        return r.unsqueezed(r.add("Gather", {r.x(slot), rotation.positions}), {1});
    };
    const ValueId cosines = lookUp(rotation.tables);
    const ValueId sines = lookUp(rotation.tables + 1);
    const auto part = [&](std::int64_t which) {
        return rotation.isInterleaved
                   ? r.add("Slice", {heads, Integers{which}, Integers{2 * half}, Integers{3}, Integers{2}})
                   : r.sliced(heads, 3, which * half, (which + 1) * half);
    };
    const auto [first, second] = std::array{part(0), part(1)};
    const ValueId real = r.add("Sub", {r.times(first, cosines), r.times(second, sines)});
    const ValueId imaginary = r.add("Add", {r.times(first, sines), r.times(second, cosines)});
    Inputs parts{real, imaginary};
    if (rotation.isInterleaved) {
        const ValueId pairs = r.add("Concat", {r.unsqueezed(real, {4}), r.unsqueezed(imaginary, {4})}, {{"axis", 4}});
        parts = {r.add("Reshape", {pairs, Integers{0, 0, 0, 2 * half}})};
    }
    if (2 * half < width)
        parts.emplace_back(r.sliced(heads, 3, 2 * half));
    return parts.size() == 1 ? std::get<ValueId>(parts.front()) : r.add("Concat", parts, {{"axis", 3}});
}

void rotaryEmbedding(Rewriter& r) {
    r.expect("is_packed_batching", 0);
    const bool isSplit = r.rank() == 4;
    const std::int64_t features = r.size(0, -1).value();
    const std::int64_t width = isSplit                      ? features
                               : r.integer("num_heads") > 0 ? features / r.integer("num_heads")
                                                            : std::max<std::int64_t>(2 * r.size(2, 1).value(), 1);
    const ValueId heads = isSplit ? r.x() : splitIntoHeads(r, r.x(), features / width, width);
    // A single position is that of the first token.
    const ValueId positions =
        r.rank(1) == 2 ? r.x(1) : r.unsqueezed(r.plus(r.countTo(r.sizeOf(heads, 2)), r.x(1)), {0});
    const ValueId result = rotated(r, heads, width, {positions, 2, r.integer("interleaved") != 0});
    r.give(isSplit ? result : joinHeads(r, result, features));
}

/// Each sequence has its own length, and the cache may be a buffer that is longer than all.
class GroupedAttention {
public:
    explicit GroupedAttention(Rewriter& rewriter)
        : m_rewriter(rewriter), m_count(headsIn(rewriter, "num_heads")), m_groups(headsIn(rewriter, "kv_num_heads")),
          m_width(rewriter.size(0, 2).value() / (rewriter.has(1) ? m_count : m_count + 2 * m_groups)) {}

    void write() {
        Rewriter& r = m_rewriter;
        if (r.has(9) || r.has(10) || r.has(11) || r.integer("smooth_softmax") > 0 || !r.has(3))
            r.fail(
                "GroupQueryAttention has a counterpart only with a cache, and with no bias, sink or given positions");
        m_tokens = r.sizeOf(r.x(), 1);
        const ValueId total = r.add("Reshape", {r.castTo(r.x(6), ElementType::Int64), Integers()});
        const ValueId lengths =
            r.add("Add", {r.add("Reshape", {r.castTo(r.x(5), ElementType::Int64), Integers{-1, 1}}), 1});
        m_past = r.add("Where", {r.add("Equal", {m_tokens, total}), 0, r.add("Sub", {lengths, m_tokens})});
        m_places = r.countTo(r.add("Max", {total, r.sizeOf(r.x(3), 2)}));
        const ValueId positions = r.plus(m_past, r.countTo(m_tokens));

        Heads heads{projection(0), projection(1), projection(2)};
        if (r.integer("do_rotary") != 0)
            for (ValueId* turned : {&heads.queries, &heads.keys})
                *turned = rotated(r, *turned, m_width, {positions, 7, r.integer("rotary_interleaved") != 0});
        const ValueId keys = cached(heads.keys, 3);
        const ValueId values = cached(heads.values, 4);
        ValueId scores = scoresOf(r, heads.queries, forEachHead(keys), m_width);
        if (const double cap = r.real("softcap"); cap > 0)
            scores = r.scaled(r.add("Tanh", {r.scaled(scores, 1 / cap)}), cap);
        const ValueId distances = r.add("Sub", {r.unsqueezed(positions, {1, 3}), m_places});
        scores = hidden(r, scores, r.add("Less", {distances, 0}));
        if (const std::int64_t window = r.integer("local_window_size"); window >= 0)
            scores = hidden(r, scores, r.add("Greater", {distances, window - 1}));
        const ValueId shares = r.add("Softmax", {scores}, {{"axis", 3}});
        r.give(joinHeads(r, r.add("MatMul", {shares, forEachHead(values)}), m_count * m_width));
        r.give(keys, 1);
        r.give(values, 2);
    }

private:
    ValueId projection(std::int64_t which) {
        Rewriter& r = m_rewriter;
        const std::int64_t heads = which == 0 ? m_count : m_groups;
        const std::int64_t start = which == 0 ? 0 : (m_count + (which - 1) * m_groups) * m_width;
        return splitIntoHeads(r, r.has(1) ? r.x(which) : r.sliced(r.x(), 2, start, start + heads * m_width), heads,
                              m_width);
    }

    /// Each place takes a row of the old cache, a new row, or else zeros.
    ValueId cached(ValueId fresh, std::size_t slot) {
        Rewriter& r = m_rewriter;
        const ValueId old = r.sizeOf(r.x(slot), 2);
        const ValueId padded = r.add("Pad", {fresh, Integers{0, 0, 0, 0, 0, 0, 1, 0}});
        const ValueId rows = r.add("Concat", {r.x(slot), padded}, {{"axis", 2}});
        const ValueId newRow = r.plus(r.add("Min", {r.add("Sub", {m_places, m_past}), m_tokens}), old);
        const ValueId row = r.add("Where", {r.add("Less", {m_places, m_past}), m_places, newRow});
        const ValueId indices = r.add("Expand", {r.unsqueezed(row, {1, 3}), Integers{1, m_groups, 1, m_width}});
        return r.add("GatherElements", {rows, indices}, {{"axis", 2}});
    }

    ValueId forEachHead(ValueId grouped) {
        Integers groups;
        for (std::int64_t head = 0; head < m_count; ++head)
            groups.push_back(head * m_groups / m_count);
        return m_groups == m_count ? grouped : m_rewriter.add("Gather", {grouped, groups}, {{"axis", 1}});
    }

    Rewriter& m_rewriter;
    std::int64_t m_count;
    std::int64_t m_groups;
    std::int64_t m_width;
    /// The count of new tokens, that of earlier ones by sequence, and the numbers of the cache's places.
    ValueId m_tokens;
    ValueId m_past;
    ValueId m_places;
};

} // namespace

Rules attentionRules() {
    return {{"com.microsoft.Attention", attention},
            {"com.microsoft.MultiHeadAttention", multiHeadAttention},
            {"com.microsoft.GroupQueryAttention", [](Rewriter& r) { GroupedAttention(r).write(); }},
            {"com.microsoft.RotaryEmbedding", rotaryEmbedding}};
}

} // namespace netwright::decomposition
