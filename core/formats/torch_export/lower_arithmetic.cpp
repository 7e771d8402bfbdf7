#include "core/formats/torch_export/call.h"
#include "core/graph/tensor_data.h"

#include <ranges>

namespace netwright::torch_export_format {
namespace {

/// Python's own operators call their arguments a and b.
std::pair<std::string, std::string> sidesOf(const Call& call) {
    if (call.node().op.domain != "aten")
        return {"a", "b"};
    return {"self", call.op() == "pow" ? "exponent" : "other"};
}

std::string onnxNameOf(const std::string& op) {
    static const std::map<std::string, std::string> names{{"true_divide", "Div"},
                                                          {"truediv", "Div"},
                                                          {"rsub", "Sub"},
                                                          {"maximum", "Max"},
                                                          {"minimum", "Min"},
                                                          {"sym_max", "Max"},
                                                          {"sym_min", "Min"},
                                                          {"gt", "Greater"},
                                                          {"lt", "Less"},
                                                          {"ge", "GreaterOrEqual"},
                                                          {"le", "LessOrEqual"},
                                                          {"eq", "Equal"},
                                                          {"ne", "Equal"},
                                                          {"isnan", "IsNaN"},
                                                          {"isinf", "IsInf"},
                                                          {"log_softmax", "LogSoftmax"},
                                                          {"_log_softmax", "LogSoftmax"},
                                                          {"_softmax", "Softmax"},
                                                          {"argmax", "ArgMax"},
                                                          {"argmin", "ArgMin"}};
    return names.contains(op) ? names.at(op) : static_cast<char>(std::toupper(op.front())) + op.substr(1);
}

ValueId unary(Call& call) {
    const bool asks = call.result() == ElementType::Bool;
    return call.onnx.add(onnxNameOf(call.op()), {asks ? call.self() : castTo(call.onnx, call.self(), call.result())});
}

ValueId flooredQuotient(Lowering& onnx, ValueId a, ValueId b) {
    if (isFloating(onnx.typeOf(a).element))
        return onnx.add("Floor", {onnx.add("Div", {a, b})});
    return onnx.add("Div", {onnx.add("Sub", {a, onnx.add("Mod", {a, b})}), b});
}

ValueId binary(Call& call) {
    Lowering& onnx = call.onnx;
    const auto [left, right] = sidesOf(call);
    ValueId a = call.operand(left, call.result());
    ValueId b = call.operand(right, call.result());
    const std::string& op = call.op();
    if (op == "rsub")
        std::swap(a, b);
    if (call.settings.real("alpha", 1) != 1 || call.tensor("alpha"))
        b = onnx.add("Mul", {b, call.operand("alpha", call.result())});
    const std::string rounding = call.settings.string("rounding_mode");
    if (op == "floor_divide" || op == "floordiv" || rounding == "floor")
        return flooredQuotient(onnx, a, b);
    if (op == "remainder" || op == "mod")
        return onnx.add("Sub", {a, onnx.add("Mul", {flooredQuotient(onnx, a, b), b})});
    if (call.result() == ElementType::Bool && (op == "mul" || op == "add"))
        return onnx.add(op == "mul" ? "And" : "Or", {a, b});
    const ValueId result = onnx.add(onnxNameOf(op), {a, b});
    return rounding == "trunc" ? castTo(onnx, castTo(onnx, result, ElementType::Int64), call.result()) : result;
}

/// A float beats an integer, a tensor a number, and then the wider type wins.
ElementType promoted(const Call& call, const std::string& left, const std::string& right) {
    const auto rankingOf = [&](const std::string& side) {
        const ValueId value = call.tensor(side);
        const ElementType element = value                                  ? call.onnx.typeOf(value).element
                                    : call.settings.integers(side).empty() ? ElementType::Float32
                                                                           : ElementType::Int64;
        return std::tuple(isFloating(element), element != ElementType::Bool, value && call.onnx.rankOf(value) != 0,
                          static_cast<bool>(value), bitsOf(element), element);
    };
    const ElementType element = std::get<ElementType>(std::max(rankingOf(left), rankingOf(right)));
    return isFloating(element) || bitsOf(element) >= 32 ? element : ElementType::Int32;
}

ValueId compare(Call& call) {
    const auto [left, right] = sidesOf(call);
    const ElementType element = promoted(call, left, right);
    const ValueId result =
        call.onnx.add(onnxNameOf(call.op()), {call.operand(left, element), call.operand(right, element)});
    return call.op() == "ne" ? call.onnx.add("Not", {result}) : result;
}

ValueId logical(Call& call) {
    if (call.result() != ElementType::Bool)
        refuse("Operations on the bits of integers are not converted.");
    const auto [left, right] = sidesOf(call);
    const std::string& op = call.op();
    if (op.contains("not"))
        return call.onnx.add("Not", {castTo(call.onnx, call.self(), ElementType::Bool)});
    return call.onnx.add(op.contains("xor")   ? "Xor"
                         : op.contains("and") ? "And"
                                              : "Or",
                         {call.operand(left, ElementType::Bool), call.operand(right, ElementType::Bool)});
}

ValueId choose(Call& call) {
    const bool fills = call.op() == "masked_fill";
    // The runtime cannot choose between booleans.
    const ElementType element = call.result() == ElementType::Bool ? ElementType::UInt8 : call.result();
    const ValueId chosen = call.onnx.add("Where", {call.operand(fills ? "mask" : "condition", ElementType::Bool),
                                                   call.operand(fills ? "value" : "self", element),
                                                   call.operand(fills ? "self" : "other", element)});
    return castTo(call.onnx, chosen, call.result());
}

ValueId clamp(Call& call) {
    if (call.op() == "hardtanh" || call.op() == "relu6")
        return clipped(call.onnx, call.self(), call.settings.real("min_val", call.op() == "relu6" ? 0 : -1),
                       call.settings.real("max_val", call.op() == "relu6" ? 6 : 1));
    ValueId value = castTo(call.onnx, call.self(), call.result());
    for (const auto& [name, op] : {std::pair("min", "Max"), std::pair("max", "Min")})
        if (call.has(name))
            value = call.onnx.add(op, {value, call.operand(name, call.result())});
    return value;
}

ValueId activate(Call& call) {
    Lowering& onnx = call.onnx;
    const std::string& op = call.op();
    const ValueId x = castTo(onnx, call.self(), call.result());
    if (op == "gelu")
        return gelu(onnx, x, call.settings.string("approximate") == "tanh");
    if (op == "silu" || op == "mish")
        return onnx.add("Mul",
                        {x, op == "silu" ? onnx.add("Sigmoid", {x}) : onnx.add("Tanh", {onnx.add("Softplus", {x})})});
    if (op == "hardswish")
        return hardSwish(onnx, x);
    if (op == "hardsigmoid")
        return onnx.add("HardSigmoid", {x}, {{"alpha", 1.0 / 6}, {"beta", 0.5}});
    if (op == "leaky_relu")
        return onnx.add("LeakyRelu", {x}, {{"alpha", call.settings.real("negative_slope", 0.01)}});
    if (op == "elu") {
        const ValueId input =
            call.settings.real("input_scale", 1) == 1 ? x : throw Refusal("Its input_scale is not converted.");
        return onnx.add("Selu", {input},
                        {{"alpha", call.settings.real("alpha", 1)}, {"gamma", call.settings.real("scale", 1)}});
    }
    if (op == "softplus") {
        const double beta = call.settings.real("beta", 1);
        const ValueId scaled = withNumber(onnx, "Mul", x, beta);
        const ValueId isLinear = withNumber(onnx, "Greater", scaled, call.settings.real("threshold", 20));
        return onnx.add("Where", {isLinear, x, withNumber(onnx, "Div", onnx.add("Softplus", {scaled}), beta)});
    }
    if (op == "prelu") {
        Integers shape(std::max<std::int64_t>(call.rank() - 1, 1), 1);
        shape.front() = -1;
        return onnx.add("PRelu", {x, reshaped(onnx, call.required("weight"), shape)});
    }
    return onnx.add(onnxNameOf(op), {x}, {{"axis", call.axis("dim")}});
}

ValueId derived(Call& call) {
    const ValueId x = castTo(call.onnx, call.self(), call.result());
    if (call.op() == "rsqrt")
        return call.onnx.add("Reciprocal", {call.onnx.add("Sqrt", {x})});
    return call.op() == "square" ? call.onnx.add("Mul", {x, x})
                                 : call.onnx.add("Log", {withNumber(call.onnx, "Add", x, 1)});
}

ValueId reduceAlong(Call& call, const std::string& op, ValueId value) {
    return call.rank() == 0
               ? value
               : reduced(call.onnx, op, value, call.settings.integers("dim"), call.settings.flag("keepdim"));
}

ValueId indexOfExtreme(Call& call) {
    const bool isFlat = !call.has("dim");
    const ValueId index = call.onnx.add(
        call.op().ends_with("max") ? "ArgMax" : "ArgMin",
        {isFlat ? reshaped(call.onnx, call.self(), {-1}) : call.self()},
        {{"axis", isFlat ? 0 : call.axis("dim")}, {"keepdims", isFlat ? 0 : call.settings.integer("keepdim")}});
    return isFlat && call.settings.flag("keepdim") ? reshaped(call.onnx, index, Integers(call.rank(), 1)) : index;
}

Lowering::Values reduce(Call& call) {
    static const std::map<std::string, std::string> reductions{
        {"sum", "ReduceSum"}, {"mean", "ReduceMean"},          {"prod", "ReduceProd"}, {"amax", "ReduceMax"},
        {"max", "ReduceMax"}, {"amin", "ReduceMin"},           {"min", "ReduceMin"},   {"any", "ReduceMax"},
        {"all", "ReduceMin"}, {"logsumexp", "ReduceLogSumExp"}};
    if (call.has("other"))
        return {binary(call)};
    const ValueId typed = castTo(call.onnx, call.self(), call.result());
    const ValueId result =
        reduceAlong(call, reductions.at(call.op()),
                    call.result() == ElementType::Bool ? castTo(call.onnx, typed, ElementType::Int32) : typed);
    Lowering::Values results{castTo(call.onnx, result, call.result())};
    if (call.node().outputs.size() > 1)
        results.push_back(indexOfExtreme(call));
    return results;
}

ValueId norm(Call& call) {
    const double order = call.settings.real("ord", 2);
    return order == 1 || order == 2 ? reduceAlong(call, order == 1 ? "ReduceL1" : "ReduceL2", call.self())
                                    : throw Refusal("Only the norms 1 and 2 are converted.");
}

ValueId runningSum(Call& call) {
    return call.onnx.add("CumSum",
                         {castTo(call.onnx, call.self(), call.result()), call.operand("dim", ElementType::Int64)});
}

Lowering::Values topK(Call& call) {
    return call.onnx.addWithOutputs(2, "TopK", {call.self(), call.list("k")},
                                    {{"axis", call.axis("dim", -1)}, {"largest", call.settings.integer("largest", 1)}});
}

} // namespace

std::vector<Rule> arithmeticRules() {
    using enum OperatorKind;
    return {
        {"abs neg exp log sqrt sin cos tan erf floor ceil round sign reciprocal isnan isinf", Arithmetic, one<unary>},
        {"relu sigmoid tanh selu", Activation, one<unary>},
        {"rsqrt square log1p", Arithmetic, one<derived>},
        {"add sub rsub mul div true_divide truediv pow maximum minimum sym_max sym_min floor_divide floordiv remainder "
         "mod",
         Arithmetic, one<binary>},
        {"gt lt ge le eq ne", Arithmetic, one<compare>},
        {"logical_and logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor bitwise_not __and__ __or__ "
         "and_ or_ sym_not",
         Arithmetic, one<logical>},
        {"where masked_fill", Arithmetic, one<choose>},
        {"clamp clip clamp_min clamp_max hardtanh relu6", Activation, one<clamp>},
        {"gelu silu mish hardswish hardsigmoid leaky_relu elu softplus prelu softmax _softmax log_softmax _log_softmax",
         Activation, one<activate>},
        {"sum mean prod amax amin max min any all logsumexp", Pooling, reduce},
        {"argmax argmin", Pooling, one<indexOfExtreme>},
        {"linalg_vector_norm", Pooling, one<norm>},
        {"cumsum", Arithmetic, one<runningSum>},
        {"topk", Pooling, topK}};
}

} // namespace netwright::torch_export_format
