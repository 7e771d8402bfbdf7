#include "core/base/text.h"
#include "core/formats/onnx/operands.h"
#include "core/formats/onnx/operators.h"

#include <map>
#include <ranges>

namespace netwright::onnx_format {
namespace {

Formula countFor(const Operands& node, const Formulas& result) {
    const std::string& op = node.op();
    const auto perFilter = [&](std::size_t slot) {
        return productOf(Formulas(std::from_range, node.shape(slot) | std::views::drop(1)));
    };
    if (op == "ConvTranspose")
        return productOf(node.shape(0)) * perFilter(1);
    if (op.contains("Conv"))
        return productOf(result) * perFilter(op == "QLinearConv" ? 3 : 1);
    if (op.contains("MatMul") || op.contains("Gemm")) {
        const Formulas first = node.shape(0);
        return productOf(result) * first.at(first.size() - (node.integer("transA", 0) != 0 ? 2 : 1));
    }
    if (op == "LSTM" || op == "GRU" || op == "RNN")
        return node.shape(0).at(0) * node.shape(0).at(1) * (productOf(node.shape(1)) + productOf(node.shape(2)));
    if (op == "Einsum") {
        const std::string equation = node.word("equation");
        std::map<char, Formula> sizes;
        for (std::size_t slot = 0; const std::string& term : split(equation.substr(0, equation.find("->")), ','))
            for (const auto& [letter, size] : std::views::zip(term, node.shape(slot++)))
                sizes[letter] = letter == '.' ? Formula() : size;
        return productOf(Formulas(std::from_range, sizes | std::views::values));
    }
    return {};
}

} // namespace

std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request, const Type& result) {

    Formula count;
    attempt([&] { count = countFor(Operands(request), sizesOf(result.shape.value_or(Shape(1)))); });
    return count.number();
}

} // namespace netwright::onnx_format
