#include "core/edits/onnx/decompose/rewriter.h"

#include <ranges>

namespace netwright::decomposition {
namespace {

/// Multiplies an Einsum's inputs one after another.
class Contraction {
public:
    using Labels = std::vector<int>;

    explicit Contraction(Rewriter& rewriter)
        : m_rewriter(rewriter), m_labels(onnx_format::einsumLabelsOf(rewriter.operands())) {}

    ValueId run() {
        for (const Labels& labels : m_labels)
            if (std::set(std::from_range, labels).size() != labels.size())
                m_rewriter.fail("an Einsum that takes a diagonal has no counterpart");
        Term result = summed({m_rewriter.x(), m_labels.front()}, labelsFrom(1));
        for (std::size_t slot = 1; slot + 1 < m_labels.size(); ++slot) {
            Labels needed = labelsFrom(slot + 1);
            needed.append_range(result.labels);
            result = summed(product(result, summed({m_rewriter.x(slot), m_labels[slot]}, needed), labelsFrom(slot + 1)),
                            labelsFrom(slot + 1));
        }
        return arranged(result, m_labels.back());
    }

private:
    struct Term {
        ValueId value;
        Labels labels;
    };
    static constexpr int noLabel = -1;

    Labels labelsFrom(std::size_t slot) const {
        return {std::from_range, m_labels | std::views::drop(slot) | std::views::join};
    }

    Term summed(const Term& term, const Labels& needed) {
        Integers axes;
        Labels left;
        for (const auto [axis, label] : std::views::enumerate(term.labels))
            if (std::ranges::contains(needed, label))
                left.push_back(label);
            else
                axes.push_back(axis);
        return {axes.empty() ? term.value : m_rewriter.add("ReduceSum", {term.value, axes}, {{"keepdims", 0}}), left};
    }

    /// With an axis of 1 for each label that it lacks.
    ValueId arranged(const Term& term, const Labels& wanted) {
        Integers order;
        Integers added;
        for (const auto [axis, label] : std::views::enumerate(wanted))
            if (const auto own = std::ranges::find(term.labels, label); own == term.labels.end())
                added.push_back(axis);
            else
                order.push_back(own - term.labels.begin());
        return m_rewriter.unsqueezed(m_rewriter.transposed(term.value, order), added);
    }

    /// One label each is the row, the column and the inner axis of a MatMul. All others are its batch.
    Term product(const Term& a, const Term& b, const Labels& needed) {
        int row = noLabel;
        int column = noLabel;
        int inner = noLabel;
        Labels batch = a.labels;
        for (const int label : a.labels)
            if (!std::ranges::contains(b.labels, label))
                row = label;
            else if (!std::ranges::contains(needed, label))
                inner = label;
        for (const int label : b.labels)
            if (!std::ranges::contains(a.labels, label))
                column = batch.emplace_back(label);
        if (inner == noLabel)
            return {m_rewriter.times(arranged(a, batch), arranged(b, batch)), batch};
        std::erase_if(batch, [&](int label) { return label == row || label == column || label == inner; });
        const auto withMatrix = [&](int first, int second) {
            Labels labels = batch;
            labels.append_range(std::array{first, second});
            return labels;
        };
        const ValueId left = arranged(a, withMatrix(row, inner));
        return {m_rewriter.add("MatMul", {left, arranged(b, withMatrix(inner, column))}), withMatrix(row, column)};
    }

    Rewriter& m_rewriter;
    std::vector<Labels> m_labels;
};

} // namespace

void writeEinsum(Rewriter& rewriter) {
    rewriter.give(Contraction(rewriter).run());
}

} // namespace netwright::decomposition
