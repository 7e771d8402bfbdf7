#include "core/base/error.h"
#include "core/formats/idioms.h"
#include "core/formats/megengine/operators.h"

namespace netwright::megengine_format {

ValueId lowerElemwise(Lowering& onnx, const std::string& mode, const Lowering::Values& inputs) {
    static const std::map<std::string, std::string> unary{
        {"RELU", "Relu"},       {"ABS", "Abs"},     {"EXP", "Exp"},   {"LOG", "Log"},          {"NEGATE", "Neg"},
        {"SIGMOID", "Sigmoid"}, {"TANH", "Tanh"},   {"ERF", "Erf"},   {"SQRT", "Sqrt"},        {"SIN", "Sin"},
        {"COS", "Cos"},         {"FLOOR", "Floor"}, {"CEIL", "Ceil"}, {"IDENTITY", "Identity"}};
    static const std::map<std::string, std::string> binary{{"ADD", "Add"},      {"SUB", "Sub"}, {"MUL", "Mul"},
                                                           {"TRUE_DIV", "Div"}, {"POW", "Pow"}, {"MAX", "Max"},
                                                           {"MIN", "Min"}};
    static const std::map<std::string, std::string> comparisons{
        {"LT", "Less"}, {"LEQ", "LessOrEqual"}, {"EQ", "Equal"}};
    const auto expect = [&](std::size_t count) {
        if (inputs.size() != count)
            refuse("{} takes {}.", mode, counted(static_cast<std::int64_t>(count), "input"));
    };
    const ValueId a = inputs.at(0);
    const auto zeroUnless = [&](ValueId condition) {
        return onnx.add("Where", {condition, inputs.back(), onnx.scalar(0, a)});
    };
    if (binary.contains(mode) || comparisons.contains(mode) || mode.starts_with("FUSE_ADD_") || mode == "SWITCH_GT0") {
        expect(2);
        return binary.contains(mode)        ? onnx.add(binary.at(mode), inputs)
               : comparisons.contains(mode) ? castLike(onnx, onnx.add(comparisons.at(mode), inputs), a)
               : mode == "SWITCH_GT0" ? zeroUnless(onnx.add("Greater", {a, onnx.scalar(0, a)}))
                                      : lowerElemwise(onnx, replaced(mode, "FUSE_ADD_", ""), {onnx.add("Add", inputs)});
    }
    if (mode == "COND_LEQ_MOV") {
        expect(3);
        return zeroUnless(onnx.add("LessOrEqual", {a, inputs[1]}));
    }
    if (mode == "FUSE_MUL_ADD3" || mode == "FUSE_MUL_ADD4") {
        expect(mode.ends_with('3') ? 3 : 4);
        return onnx.add("Add", {onnx.add("Mul", {a, inputs[1]}),
                                inputs.size() == 3 ? inputs[2] : onnx.add("Mul", {inputs[2], inputs[3]})});
    }
    if (!unary.contains(mode) && mode != "H_SWISH" && mode != "SILU" && mode != "GELU" && mode != "RELU6")
        refuse("Its mode {} has no counterpart.", mode);
    expect(1);
    return mode == "H_SWISH"    ? hardSwish(onnx, a)
           : mode == "SILU"     ? onnx.add("Mul", {a, onnx.add("Sigmoid", {a})})
           : mode == "GELU"     ? gelu(onnx, a)
           : mode == "RELU6"    ? clipped(onnx, a, 0, 6)
           : mode == "IDENTITY" ? a
                                : onnx.add(unary.at(mode), {a});
}

} // namespace netwright::megengine_format
