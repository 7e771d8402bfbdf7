#include "core/base/error.h"
#include "core/codegen/node_context.h"
#include "core/graph/tensor_data.h"

#include <algorithm>

namespace netwright::codegen {
namespace {

/// What is done to the elements first, the method that reduces them, and what is done to the result.
struct Reduction {
    std::string_view before;
    std::string_view method;
    std::string_view after;
};

const std::map<std::string, Reduction>& reductions() {
    static const std::map<std::string, Reduction> all{{"ReduceSum", {"", "sum"}},
                                                      {"ReduceMean", {"", "mean"}},
                                                      {"ReduceMax", {"", "amax"}},
                                                      {"ReduceMin", {"", "amin"}},
                                                      {"ReduceProd", {"", "prod"}},
                                                      {"ReduceL1", {".abs()", "sum"}},
                                                      {"ReduceL2", {".square()", "sum", ".sqrt()"}},
                                                      {"ReduceSumSquare", {".square()", "sum"}},
                                                      {"ReduceLogSum", {"", "sum", ".log()"}},
                                                      {"ReduceLogSumExp", {"", "logsumexp"}}};
    return all;
}

/// PyTorch refuses the extreme of nothing, which in ONNX is the far end of the type.
std::string extremeOfNothing(NodeContext& context, const std::string& sum) {
    if (!isFloating(context.element()))
        refuse("It is of an empty tensor of integers.");
    return text("torch.full_like({}, {})", sum, context.op() == "ReduceMax" ? "-math.inf" : "math.inf");
}

void reduce(NodeContext& context) {
    const auto& [before, method, after] = reductions().at(context.op());
    const bool isWhole = !isFloating(context.element());
    const bool needsFloats = isWhole && (method == "mean" || method == "logsumexp" || !after.empty());
    const std::string x = context.x() + (needsFloats ? ".double()" : "") + std::string(before);
    const std::optional<NodeContext::List> axes = context.list(1, "axes");
    const bool keeps = context.flag("keepdims", true);
    const bool isNoop = context.flag("noop_with_empty_axes");
    if (axes && !axes->items)
        refuse("The number of its axes is not known.");
    const bool takesAll = !axes || axes->items->empty();
    const std::string dim = takesAll                   ? text("tuple(range({}.dim()))", context.x())
                            : axes->items->size() == 1 ? axes->items->front().code
                                                       : axes->code;
    const auto reducing = [&](std::string_view name) {
        if (takesAll && !keeps && name != "logsumexp")
            return text("{}.{}()", x, name);
        if (name == "prod" && (takesAll || axes->items->size() > 1))
            return call("onnx_reduce_prod", {x, dim, keyword("keepdim", boolLiteral(keeps), "False")});
        return text("{}.{}", x, call(name, {"dim=" + dim, keyword("keepdim", boolLiteral(keeps), "False")}));
    };
    const bool isEmpty = std::ranges::contains(context.type(0).shape.value_or(Shape()), Dim{0});
    std::string result = takesAll && isNoop                    ? x
                         : isEmpty && method.starts_with("am") ? extremeOfNothing(context, reducing("sum"))
                                                               : reducing(method);
    result += after;
    if (needsFloats || (isWhole && context.element() != ElementType::Int64 && !method.starts_with("am")))
        result += text(".to({})", dtypeLiteral(context.element()));
    context.give(result);
}

void findExtreme(NodeContext& context) {
    const std::string x = context.x();
    const std::int64_t axis = context.integer("axis");
    const std::string method =
        call("." + lowercase(context.op()),
             {text("dim={}", axis), keyword("keepdim", boolLiteral(context.flag("keepdims", true)), "False")});
    context.give(context.flag("select_last_index") ? text("{0}.shape[{1}] - 1 - {0}.flip({1}){2}", x, axis, method)
                                                   : x + method);
}

void takeTop(NodeContext& context) {
    context.attribute("sorted");
    const Codes arguments{context.x(), context.has(1) ? context.scalar(1) : std::to_string(context.integer("k")),
                          context.fill("dim={axis=-1}"),
                          keyword("largest", boolLiteral(context.flag("largest", true)), "True")};
    context.giveAll(call("onnx_top_k", arguments), 2);
}

void accumulate(NodeContext& context) {
    const std::string x = context.x();
    const std::string axis = context.scalar(1);
    const bool excludes = context.flag("exclusive");
    const bool reverses = context.flag("reverse");
    if (!excludes && !reverses)
        return context.give(
            x + call("." + lowercase(context.op()),
                     {axis, isFloating(context.element()) ? "" : "dtype=" + dtypeLiteral(context.element())}));
    context.give(call("onnx_accumulate", {x, axis, keyword("product", boolLiteral(context.op() == "CumProd"), "False"),
                                          keyword("exclusive", boolLiteral(excludes), "False"),
                                          keyword("reverse", boolLiteral(reverses), "False")}));
}

void poolAll(NodeContext& context) {
    const std::int64_t spatial = context.knownRank() - 2;
    if (spatial < 1 || spatial > 3)
        refuse("It is written for 1 to 3 spatial axes.");
    context.give(
        text("F.adaptive_{}_pool{}d({}, 1)", context.op() == "GlobalMaxPool" ? "max" : "avg", spatial, context.x()));
}

void standardize(NodeContext& context) {
    context.give(text("({0} - {0}.mean({1}, keepdim=True)) / ({0}.std({1}, correction=0, keepdim=True) + 1e-09)",
                      context.x(), listOf(context.integers("axes", {0, 2, 3}))));
}

void einsum(NodeContext& context) {
    const AttributeValue* equation = context.attribute("equation");
    Codes arguments{
        std::vector(std::from_range, equation ? itemsOf<std::string>(*equation) : std::span<const std::string>())
            .at(0)};
    if (!std::ranges::all_of(arguments[0], [](unsigned char letter) {
            return letter < 0x80 &&
                   (std::isalpha(letter) != 0 || std::string_view(" ,.->").contains(static_cast<char>(letter)));
        }))
        refuse("Its equation is not one.");
    arguments[0] = stringLiteral(replaced(arguments[0], " ", ""));
    for (std::size_t slot = 0; slot < context.count(); ++slot)
        arguments.push_back(context.x(slot));
    context.give(call("torch.einsum", arguments));
}

void loss(NodeContext& context) {
    std::string scores = context.x();
    if (context.op() == "SoftmaxCrossEntropyLoss") {
        scores = text("F.log_softmax({}, dim=1)", scores);
        context.give(scores, 1);
    }
    const Codes arguments{scores, context.x(1) + (context.element(1) == ElementType::Int64 ? "" : ".long()"),
                          context.optional("weight", 2),
                          context.hasAttribute("ignore_index") ? context.fill("ignore_index={ignore_index=0}") : "",
                          context.fill("reduction={reduction=mean|sum|none}")};
    context.give(call("F.nll_loss", arguments));
}

} // namespace

bool writeReduction(NodeContext& context) {
    static const Patterns patterns{
        {"Det", "torch.linalg.det({0})"},
        {"LpNormalization", "F.normalize({0}, p={p=2}, dim={axis=-1}, eps=torch.finfo({0}.dtype).tiny)"}};
    static const Rules rules{{"ArgMax", findExtreme},
                             {"ArgMin", findExtreme},
                             {"TopK", takeTop},
                             {"CumSum", accumulate},
                             {"CumProd", accumulate},
                             {"GlobalAveragePool", poolAll},
                             {"GlobalMaxPool", poolAll},
                             {"MeanVarianceNormalization", standardize},
                             {"Einsum", einsum},
                             {"NegativeLogLikelihoodLoss", loss},
                             {"SoftmaxCrossEntropyLoss", loss}};
    if (!reductions().contains(context.op()))
        return applyRule(context, rules, patterns);
    reduce(context);
    return true;
}

} // namespace netwright::codegen
