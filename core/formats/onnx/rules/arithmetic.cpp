// How many multiplications the operators with weights and the products make.
#include "core/formats/onnx/rules/rules.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace netwright::onnx_format {
namespace {

Formula elementsIn(const Operands& node, std::size_t slot, std::size_t firstAxis = 0) {
    return productOf(Formulas(std::from_range, node.shape(slot) | std::views::drop(firstAxis)));
}

/// The inputs are multiplied in from the left, and a label is summed over once no later one has it.
Formula countEinsum(const Operands& node) {
    const std::vector<std::vector<int>> labels = einsumLabelsOf(node);
    std::map<int, Formula> sizes;
    Formula count = 0;
    for (std::size_t slot = 0; slot + 1 < labels.size(); ++slot) {
        for (const auto& [label, size] : std::views::zip(labels[slot], node.shape(slot)))
            sizes[label] = sizes.contains(label) ? broadcast(sizes[label], size) : size;
        if (slot == 0)
            continue;
        count = count + productOf(Formulas(std::from_range, sizes | std::views::values));
        std::erase_if(sizes, [&](const auto& entry) {
            return !std::ranges::contains(labels | std::views::drop(slot + 1) | std::views::join, entry.first);
        });
    }
    return count;
}

Formula lengthOfPast(const Operands& node, std::size_t slot, std::size_t axis = 2) {
    return node.has(slot) ? node.shape(slot).at(axis) : 0;
}

/// Of keys that have the heads on an axis of their own, or side by side in the last.
Formula lengthOfKeys(const Operands& node) {
    const Formulas keys = node.shape(node.has(1) ? 1 : 0);
    return keys.at(keys.size() == 4 ? 2 : 1);
}

/// Each query meets each key and each value, whether or not a mask then hides it.
Formula countAttention(const Operands& node, const Formula& results) {
    const std::string& op = node.op();
    const bool sharesBuffer = node.integer("past_present_share_buffer", 0) != 0;
    if (node.domain().empty())
        return (elementsIn(node, 0) + results) * (lengthOfKeys(node) + lengthOfPast(node, 4));
    if (op == "MultiHeadAttention" && !node.has(8))
        return ((node.has(1) ? elementsIn(node, 0) : results) + results) * (lengthOfKeys(node) + lengthOfPast(node, 6));
    if (op == "GroupQueryAttention") {
        const Formula total = node.wholes(6).at(0);
        return 2 * results * (total.known() ? total : node.shape(0).at(1) + lengthOfPast(node, 3));
    }
    if ((op == "Attention" || op == "QAttention") && !sharesBuffer) {
        const Formula tokens = node.shape(0).at(0) * node.shape(0).at(1);
        const Formula width = node.list("qkv_hidden_sizes", SIZE_MAX, {node.shape(1).at(1) / 3}).at(0);
        const Formula keys = node.shape(0).at(1) + lengthOfPast(node, op == "Attention" ? 4 : 8, 3);
        return tokens * elementsIn(node, 1) + (tokens * width + results) * keys;
    }
    // The rest depend on lengths and layouts that are data.
    return {};
}

/// Each token goes through the weights of k experts.
Formula countExperts(const Operands& node) {
    const bool isQuantized = node.op() == "QMoE";
    Formula weights = 0;
    for (std::size_t slot = 2, matrix = 0; matrix < 3; slot += isQuantized ? 3 : 2, ++matrix)
        weights = weights + (node.has(slot) ? elementsIn(node, slot, 1) : 0);
    if (isQuantized)
        weights = weights * 8 / node.integer("expert_weight_bits", 4);
    return node.shape(1).at(0) * node.integer("k", 1) * weights;
}

Formula countFor(const Operands& node, const Formula& results) {
    const std::string& op = node.op();
    if (op.starts_with("ConvTranspose"))
        return elementsIn(node, 0) * elementsIn(node, 1, 1);
    if (op.contains("Conv"))
        return results * elementsIn(node, op == "QLinearConv" ? 3 : 1, 1);
    if (op.contains("MatMul") || op.contains("Gemm")) {
        const Formulas first = node.shape(0);
        if (first.size() < 2 || node.integer("transA", 0) == 0)
            return results * first.at(first.size() - 1);
        return results * first[node.integer("transBatchA", 0) != 0 ? 0 : first.size() - 2];
    }
    if (op == "LSTM" || op == "GRU" || op == "RNN" || op == "DynamicQuantizeLSTM")
        return node.shape(0).at(0) * node.shape(0).at(1) * (elementsIn(node, 1) + elementsIn(node, 2));
    if (op.ends_with("Attention"))
        return countAttention(node, results);
    if (op.ends_with("MoE"))
        return countExperts(node);
    return op == "Einsum" ? countEinsum(node) : Formula();
}

Formula roundsOf(const Operands& node) {
    if (node.op() == "If")
        return 1;
    if (node.op() == "Loop")
        return maximum(node.wholes(0).at(0), 0);
    if (node.op() != "Scan")
        return {};
    const Formulas scanned = node.shape(node.count() - node.integer("num_scan_inputs", 1));
    // In opset 8, a Scan also ran over a batch.
    if (node.opset() < 9)
        return node.has(0) ? Formula() : scanned.at(0) * scanned.at(1);
    return scanned[axisIn(scanned.size(), node.integer("scan_input_axes", 0))];
}

} // namespace

std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request, const Type& result) {
    Formula count;
    attempt([&] { count = countFor(Operands(request), productOf(sizesOf(result.shape.value_or(Shape(1))))); });
    return count.number();
}

std::optional<std::int64_t> countRounds(const InferenceRequest& request) {
    Formula count;
    attempt([&] { count = roundsOf(Operands(request)); });
    return count.number();
}

} // namespace netwright::onnx_format
