#include "core/edits/onnx/decompose/rewriter.h"

#include <ranges>

/// An operator on 8-bit codes is its float operator between DequantizeLinear and QuantizeLinear.
namespace netwright::decomposition {
namespace {

/// The scale and the zero point are in the two slots after the codes.
ValueId realOf(Rewriter& r, std::size_t slot, std::int64_t axis = 1) {
    return r.add("DequantizeLinear", {r.x(slot), r.x(slot + 1), r.x(slot + 2)}, {{"axis", axis}});
}

void giveCodes(Rewriter& r, ValueId value, std::size_t scale) {
    const ElementType element = r.resultElement() == ElementType::Int8 ? ElementType::Int8 : ElementType::UInt8;
    const Operand zero = r.has(scale + 1) ? Operand(r.x(scale + 1)) : makeTensor(element, {}, std::array{0.0});
    r.give(r.add("QuantizeLinear", {value, r.x(scale), zero}));
}

ValueId realBias(Rewriter& r, std::size_t slot) {
    return r.has(slot) ? r.add("DequantizeLinear", {r.x(slot), r.times(r.x(1), r.x(4))}, {{"axis", 0}}) : ValueId{};
}

void quantizedConv(Rewriter& r) {
    Inputs inputs{realOf(r, 0), realOf(r, 3, 0)};
    if (r.has(8))
        inputs.emplace_back(realBias(r, 8));
    giveCodes(r, r.add("Conv", inputs, r.attributesBut({})), 6);
}

void quantizedBinary(Rewriter& r) {
    const std::string op = r.op().substr(std::string_view("QLinear").size());
    giveCodes(r, r.add(op, {realOf(r, 0, -2), realOf(r, 3, -1)}), 6);
}

void quantizedUnary(Rewriter& r) {
    r.expect("channels_last", 0);
    const std::string op = r.op().substr(std::string_view("QLinear").size());
    if (op == "Softmax" && r.integer("opset") < 13 && r.integer("axis") != -1 && r.integer("axis") != r.rank() - 1)
        r.fail("a QLinearSoftmax over several axes has no counterpart");
    giveCodes(r, r.add(op, {realOf(r, 0)}, r.attributesBut({"channels_last", "opset"})), 3);
}

void quantizedConcat(Rewriter& r) {
    Inputs parts;
    for (std::size_t slot = 2; r.has(slot); slot += 3)
        parts.emplace_back(realOf(r, slot));
    giveCodes(r, r.add("Concat", parts, r.attributesBut({})), 0);
}

void quantizedGemm(Rewriter& r) {
    Literals attributes = r.attributesBut({});
    attributes["beta"] = r.real("alpha", 1);
    Inputs inputs{realOf(r, 0), realOf(r, 3, r.integer("transB") != 0 ? 0 : 1)};
    if (r.has(6))
        inputs.emplace_back(realBias(r, 6));
    const ValueId result = r.add("Gemm", inputs, attributes);
    if (r.has(7))
        giveCodes(r, result, 7);
    else
        r.give(result);
}

void productToFloat(Rewriter& r) {
    const bool isDynamic = r.op() == "DynamicQuantizeMatMul";
    const std::vector<ValueId> first =
        isDynamic ? r.addWithOutputs("DynamicQuantizeLinear", {r.x()}, {}, 3) : std::vector{r.x(0), r.x(2), r.x(4)};
    const std::size_t scale = isDynamic ? 2 : 3;
    const ValueId product = r.add("MatMulInteger", {first[0], r.x(1), first[2], r.x(isDynamic ? 3 : 5)});
    const ValueId real = r.castTo(product, r.element(scale));
    r.give(r.plus(r.times(real, r.times(first[1], r.x(scale))), r.x(isDynamic ? 4 : 6)));
}

/// Bytes as floats along the last of three axes, with the low half of each first if a code has four bits.
ValueId unpacked(Rewriter& r, ValueId bytes, const Integers& shape) {
    const ValueId whole = r.castTo(r.add("Reshape", {bytes, shape}), r.element());
    if (r.integer("bits") == 8)
        return whole;
    const ValueId high = r.add("Floor", {r.scaled(whole, 1.0 / 16)});
    const ValueId low = r.add("Sub", {whole, r.scaled(high, 16)});
    const ValueId pairs = r.add("Concat", {r.unsqueezed(low, {3}), r.unsqueezed(high, {3})}, {{"axis", 3}});
    return r.add("Reshape", {pairs, Integers{0, 0, -1}});
}

void blockwiseProduct(Rewriter& r) {
    const auto [bits, block, columns] = std::array{r.integer("bits"), r.integer("block_size"), r.integer("N")};
    if ((bits != 4 && bits != 8) || block < 1 || r.has(4))
        r.fail("only a MatMulNBits with 4 or 8 bits and no g_idx has a counterpart");
    const std::int64_t blocks = (r.integer("K") + block - 1) / block;
    const Integers byBlock{columns, blocks, 1};
    Operand zeros = bits == 4 ? 8.0 : 128.0;
    if (r.has(3) && r.element(3) == ElementType::UInt8)
        zeros = r.add("Reshape", {r.sliced(unpacked(r, r.x(3), {columns, 1, -1}), 2, 0, blocks), byBlock});
    else if (r.has(3))
        zeros = r.add("Reshape", {r.x(3), byBlock});
    const ValueId centred = r.add("Sub", {unpacked(r, r.x(1), {columns, blocks, -1}), zeros});
    ValueId rows = r.add("Reshape", {r.times(centred, r.add("Reshape", {r.x(2), byBlock})), Integers{columns, -1}});
    if (r.integer("K") % block != 0)
        rows = r.sliced(rows, 1, 0, r.integer("K"));
    r.give(r.plus(r.add("MatMul", {r.x(), r.transposed(rows, {1, 0})}), r.x(5)));
}

/// A scale or a zero point as floats that meet the data.
ValueId alongData(Rewriter& r, std::size_t slot) {
    const ValueId numbers = r.castTo(r.x(slot), r.element(1));
    if (r.rank(slot) == 0 || productOf(r.operands().shape(slot)) == 1)
        return r.rank(slot) == 0 ? numbers : r.add("Reshape", {numbers, Integers()});
    const auto axis = static_cast<std::int64_t>(onnx_format::axisIn(r.rank(), r.integer("axis", 1)));
    if (const std::int64_t block = r.integer("block_size"); block > 0)
        return r.add("Gather", {numbers, r.add("Div", {r.countTo(r.sizeOf(r.x(), axis)), block})}, {{"axis", axis}});
    return r.unsqueezed(numbers, {std::from_range, std::views::iota(std::int64_t{1}, r.rank() - axis)});
}

void dequantization(Rewriter& r) {
    r.expect("output_dtype", 0);
    ValueId codes = r.castTo(r.x(), r.element(1));
    if (r.has(2))
        codes = r.add("Sub", {codes, alongData(r, 2)});
    r.give(r.times(codes, alongData(r, 1)));
}

void quantization(Rewriter& r) {
    const ElementType element = r.resultElement();
    if (element < ElementType::UInt8 || element > ElementType::Int16 || r.element(0) != r.element(1))
        r.fail(text("a QuantizeLinear from {} to {} has no counterpart", nameOf(r.element()), nameOf(element)));
    const auto [lowest, highest] = rangeOfCodes(element);
    const ValueId steps = r.add("Round", {r.add("Div", {r.x(), alongData(r, 1)})});
    const ValueId codes = r.has(2) ? r.plus(steps, alongData(r, 2)) : steps;
    r.give(r.castTo(r.add("Clip", {codes, lowest, highest}), element));
}

} // namespace

Rules quantizationRules() {
    const Rule standard = [](Rewriter& r) {
        const bool isWide = bitsOf(r.op() == "QuantizeLinear" ? r.resultElement() : r.element()) == 16;
        if (isWide)
            (r.op() == "QuantizeLinear" ? quantization : dequantization)(r);
        else
            r.give(r.add(r.op(), r.allInputs(), r.attributesBut({})));
    };
    return {{"QuantizeLinear", quantization},
            {"DequantizeLinear", dequantization},
            {"com.microsoft.QuantizeLinear", standard},
            {"com.microsoft.DequantizeLinear", standard},
            {"QLinearConv", quantizedConv},
            {"QLinearMatMul", quantizedBinary},
            {"com.microsoft.QLinearAdd", quantizedBinary},
            {"com.microsoft.QLinearMul", quantizedBinary},
            {"com.microsoft.QLinearSigmoid", quantizedUnary},
            {"com.microsoft.QLinearLeakyRelu", quantizedUnary},
            {"com.microsoft.QLinearSoftmax", quantizedUnary},
            {"com.microsoft.QLinearAveragePool", quantizedUnary},
            {"com.microsoft.QLinearGlobalAveragePool", quantizedUnary},
            {"com.microsoft.QLinearConcat", quantizedConcat},
            {"com.microsoft.QGemm", quantizedGemm},
            {"com.microsoft.DynamicQuantizeMatMul", productToFloat},
            {"com.microsoft.MatMulIntegerToFloat", productToFloat},
            {"com.microsoft.MatMulNBits", blockwiseProduct}};
}

} // namespace netwright::decomposition
