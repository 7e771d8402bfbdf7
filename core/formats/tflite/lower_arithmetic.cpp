#include "core/base/error.h"
#include "core/formats/idioms.h"
#include "core/formats/tflite/operators.h"
#include "core/graph/tensor_data.h"

#include <ranges>

namespace netwright::tflite_format {
namespace {

using Rules = std::map<std::string, std::function<ValueId(Lowering&, const Node&, const Values&)>>;

ValueId reduce(Lowering& onnx, const Node& node, const Values& in) {
    static const std::map<std::string, std::string> reductions{
        {"MEAN", "ReduceMean"},      {"SUM", "ReduceSum"},          {"REDUCE_MAX", "ReduceMax"},
        {"REDUCE_MIN", "ReduceMin"}, {"REDUCE_PROD", "ReduceProd"}, {"REDUCE_ANY", "ReduceMax"},
        {"REDUCE_ALL", "ReduceMin"}};
    std::set<std::int64_t> axes;
    for (const std::int64_t axis : constantIntegers(onnx, in.at(1)))
        axes.insert(plainAxis(onnx, in[0], axis));
    if (axes.empty())
        return in[0];
    const bool isLogical = onnx.typeOf(in[0]).element == ElementType::Bool;
    const ValueId result =
        reduced(onnx, reductions.at(node.op.type), isLogical ? castTo(onnx, in[0], ElementType::Int32) : in[0],
                {std::from_range, axes}, NodeSettings(node).flag("keep_dims"));
    return isLogical ? castTo(onnx, result, ElementType::Bool) : result;
}

ValueId indexOfExtreme(Lowering& onnx, const Node& node, const Values& in) {
    const ValueId index = onnx.add(node.op.type == "ARG_MAX" ? "ArgMax" : "ArgMin", {in.at(0)},
                                   {{"axis", constantIntegers(onnx, in.at(1)).at(0)}, {"keepdims", std::int64_t{0}}});
    return castTo(onnx, index, elementFrom(node, "output_type", ElementType::Int64));
}

/// A condition that is a list picks whole rows.
ValueId choose(Lowering& onnx, const Node& node, const Values& in) {
    ValueId condition = in.at(0);
    if (const std::int64_t rank = onnx.rankOf(in.at(1)).value_or(0);
        node.op.type == "SELECT" && onnx.rankOf(condition) == 1 && rank > 1)
        condition = unsqueezed(onnx, condition, {std::from_range, std::views::iota(std::int64_t{1}, rank)});
    if (onnx.typeOf(in[1]).element != ElementType::Bool)
        return onnx.add("Where", {condition, in[1], in.at(2)});
    const ValueId first = onnx.add("And", {condition, in[1]});
    return onnx.add("Or", {first, onnx.add("And", {onnx.add("Not", {condition}), in.at(2)})});
}

ValueId floorDivision(Lowering& onnx, const Node& node, const Values& in) {
    const bool isReal = isFloating(onnx.typeOf(in.at(0)).element);
    if (!isReal) {
        const ValueId rest = onnx.add("Mod", in);
        return node.op.type == "FLOOR_MOD" ? rest : onnx.add("Div", {onnx.add("Sub", {in[0], rest}), in.at(1)});
    }
    const ValueId quotient = onnx.add("Floor", {onnx.add("Div", in)});
    return node.op.type == "FLOOR_DIV" ? quotient : onnx.add("Sub", {in[0], onnx.add("Mul", {quotient, in.at(1)})});
}

ValueId unitLength(Lowering& onnx, const Node&, const Values& in) {
    const ValueId length =
        onnx.add("Sqrt", {reduced(onnx, "ReduceSum", onnx.add("Mul", {in.at(0), in[0]}), {-1}, true)});
    return onnx.add("Div", {in[0], withNumber(onnx, "Max", length, 1e-6)});
}

Rules makeRules() {
    Rules rules{
        {"SOFTMAX",
         [](Lowering& onnx, const Node& node, const Values& in) {
             const double beta = NodeSettings(node).real("beta", node.record.empty() ? 1 : 0);
             return onnx.add("Softmax", {beta == 1 ? in.at(0) : withNumber(onnx, "Mul", in.at(0), beta)});
         }},
        {"LEAKY_RELU",
         [](Lowering& onnx, const Node& node, const Values& in) {
             return onnx.add("LeakyRelu", in, {{"alpha", NodeSettings(node).real("alpha")}});
         }},
        {"GELU", [](Lowering& onnx, const Node& node,
                    const Values& in) { return gelu(onnx, in.at(0), NodeSettings(node).flag("approximate")); }},
        {"HARD_SWISH", [](Lowering& onnx, const Node&, const Values& in) { return hardSwish(onnx, in.at(0)); }},
        {"RSQRT",
         [](Lowering& onnx, const Node&, const Values& in) { return onnx.add("Reciprocal", {onnx.add("Sqrt", in)}); }},
        {"SQUARE", [](Lowering& onnx, const Node&, const Values& in) { return onnx.add("Mul", {in.at(0), in[0]}); }},
        {"SQUARED_DIFFERENCE",
         [](Lowering& onnx, const Node&, const Values& in) {
             const ValueId difference = onnx.add("Sub", in);
             return onnx.add("Mul", {difference, difference});
         }},
        {"NOT_EQUAL",
         [](Lowering& onnx, const Node&, const Values& in) { return onnx.add("Not", {onnx.add("Equal", in)}); }},
        {"ZEROS_LIKE",
         [](Lowering& onnx, const Node&, const Values& in) {
             return onnx.add("Expand", {onnx.scalar(0, in.at(0)), onnx.add("Shape", in)});
         }},
        {"CUMSUM",
         [](Lowering& onnx, const Node& node, const Values& in) {
             return onnx.add("CumSum", in,
                             {{"exclusive", NodeSettings(node).integer("exclusive")},
                              {"reverse", NodeSettings(node).integer("reverse")}});
         }},
        {"DEQUANTIZE",
         [](Lowering& onnx, const Node&, const Values& in) { return castTo(onnx, in.at(0), ElementType::Float32); }},
        {"L2_NORMALIZATION", unitLength},
        {"ARG_MAX", indexOfExtreme},
        {"ARG_MIN", indexOfExtreme},
        {"SELECT", choose},
        {"SELECT_V2", choose},
        {"FLOOR_DIV", floorDivision},
        {"FLOOR_MOD", floorDivision}};
    for (const std::string& type : split("MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ANY REDUCE_ALL", ' '))
        rules[type] = reduce;
    for (const std::string& type : split("RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 TANH", ' '))
        rules[type] = [](Lowering& onnx, const Node& node, const Values& in) {
            return activatedBy(onnx, node.op.type, in.at(0));
        };
    for (const std::string& type : split("QUANTIZE DENSIFY", ' '))
        rules[type] = [](Lowering&, const Node&, const Values& in) { return in.at(0); };
    for (const std::string& pair : split("ADD:Add SUB:Sub MUL:Mul DIV:Div POW:Pow MAXIMUM:Max MINIMUM:Min ADD_N:Sum "
                                         "LESS:Less LESS_EQUAL:LessOrEqual "
                                         "GREATER:Greater GREATER_EQUAL:GreaterOrEqual EQUAL:Equal LOGICAL_AND:And "
                                         "LOGICAL_OR:Or LOGICAL_NOT:Not ABS:Abs "
                                         "NEG:Neg EXP:Exp LOG:Log SQRT:Sqrt SIN:Sin COS:Cos FLOOR:Floor CEIL:Ceil "
                                         "ROUND:Round SIGN:Sign LOGISTIC:Sigmoid "
                                         "ELU:Elu PRELU:PRelu LOG_SOFTMAX:LogSoftmax RANGE:Range",
                                         ' '))
        rules[split(pair, ':').front()] = [op = split(pair, ':').back()](Lowering& onnx, const Node&,
                                                                         const Values& in) { return onnx.add(op, in); };
    return rules;
}

} // namespace

ValueId activatedBy(Lowering& onnx, const std::string& function, ValueId value) {
    if (function == "NONE")
        return value;
    if (function == "TANH" || (function == "RELU" && isFloating(onnx.typeOf(value).element)))
        return onnx.add(function == "TANH" ? "Tanh" : "Relu", {value});
    if (function == "RELU")
        return withNumber(onnx, "Max", value, 0);
    if (!function.starts_with("RELU"))
        refuse("The activation {} has no counterpart.", function);
    return clipped(onnx, value, function == "RELU_N1_TO_1" ? -1 : 0, function == "RELU6" ? 6 : 1);
}

Values lowerArithmetic(Lowering& onnx, const Node& node, const Values& inputs) {
    static const Rules rules = makeRules();
    if (node.op.type == "TOPK_V2") {
        const Values best = onnx.addWithOutputs(2, "TopK", {inputs.at(0), asList(onnx, {inputs.at(1)})});
        return {best[0], castTo(onnx, best[1], ElementType::Int32)};
    }
    const auto rule = rules.find(node.op.type);
    return rule == rules.end() ? Values() : Values{rule->second(onnx, node, inputs)};
}

} // namespace netwright::tflite_format
