#include "core/base/error.h"
#include "core/codegen/site.h"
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
std::string extremeOfNothing(Site& site, const std::string& sum) {
    if (!isFloating(site.element()))
        refuse("It is of an empty tensor of integers.");
    return text("torch.full_like({}, {})", sum, site.op() == "ReduceMax" ? "-math.inf" : "math.inf");
}

void reduce(Site& site) {
    const auto& [before, method, after] = reductions().at(site.op());
    const bool isWhole = !isFloating(site.element());
    const bool needsFloats = isWhole && (method == "mean" || method == "logsumexp" || !after.empty());
    const std::string x = site.x() + (needsFloats ? ".double()" : "") + std::string(before);
    const std::optional<Site::List> axes = site.list(1, "axes");
    const bool keeps = site.flag("keepdims", true);
    const bool isNoop = site.flag("noop_with_empty_axes");
    if (axes && !axes->items)
        refuse("The number of its axes is not known.");
    const bool takesAll = !axes || axes->items->empty();
    const std::string dim = takesAll                   ? text("tuple(range({}.dim()))", site.x())
                            : axes->items->size() == 1 ? axes->items->front().code
                                                       : axes->code;
    const auto reducing = [&](std::string_view name) {
        if (takesAll && !keeps && name != "logsumexp")
            return text("{}.{}()", x, name);
        if (name == "prod" && (takesAll || axes->items->size() > 1))
            return call("onnx_reduce_prod", {x, dim, keyword("keepdim", boolLiteral(keeps), "False")});
        return text("{}.{}", x, call(name, {"dim=" + dim, keyword("keepdim", boolLiteral(keeps), "False")}));
    };
    const bool isEmpty = std::ranges::contains(site.type(0).shape.value_or(Shape()), Dim{0});
    std::string result = takesAll && isNoop                    ? x
                         : isEmpty && method.starts_with("am") ? extremeOfNothing(site, reducing("sum"))
                                                               : reducing(method);
    result += after;
    if (needsFloats || (isWhole && site.element() != ElementType::Int64 && !method.starts_with("am")))
        result += text(".to({})", dtypeLiteral(site.element()));
    site.give(result);
}

void findExtreme(Site& site) {
    const std::string x = site.x();
    const std::int64_t axis = site.integer("axis");
    const std::string method =
        call("." + lowercase(site.op()),
             {text("dim={}", axis), keyword("keepdim", boolLiteral(site.flag("keepdims", true)), "False")});
    site.give(site.flag("select_last_index") ? text("{0}.shape[{1}] - 1 - {0}.flip({1}){2}", x, axis, method)
                                             : x + method);
}

void takeTop(Site& site) {
    site.attribute("sorted");
    const Codes arguments{site.x(), site.has(1) ? site.scalar(1) : std::to_string(site.integer("k")),
                          site.fill("dim={axis=-1}"),
                          keyword("largest", boolLiteral(site.flag("largest", true)), "True")};
    site.giveAll(call("onnx_top_k", arguments), 2);
}

void accumulate(Site& site) {
    const std::string x = site.x();
    const std::string axis = site.scalar(1);
    const bool excludes = site.flag("exclusive");
    const bool reverses = site.flag("reverse");
    if (!excludes && !reverses)
        return site.give(x + call("." + lowercase(site.op()),
                                  {axis, isFloating(site.element()) ? "" : "dtype=" + dtypeLiteral(site.element())}));
    site.give(call("onnx_accumulate", {x, axis, keyword("product", boolLiteral(site.op() == "CumProd"), "False"),
                                       keyword("exclusive", boolLiteral(excludes), "False"),
                                       keyword("reverse", boolLiteral(reverses), "False")}));
}

void poolAll(Site& site) {
    const std::int64_t spatial = site.knownRank() - 2;
    if (spatial < 1 || spatial > 3)
        refuse("It is written for 1 to 3 spatial axes.");
    site.give(text("F.adaptive_{}_pool{}d({}, 1)", site.op() == "GlobalMaxPool" ? "max" : "avg", spatial, site.x()));
}

void standardize(Site& site) {
    site.give(text("({0} - {0}.mean({1}, keepdim=True)) / ({0}.std({1}, correction=0, keepdim=True) + 1e-09)", site.x(),
                   listOf(site.integers("axes", {0, 2, 3}))));
}

void einsum(Site& site) {
    const AttributeValue* equation = site.attribute("equation");
    Codes arguments{
        std::vector(std::from_range, equation ? itemsOf<std::string>(*equation) : std::span<const std::string>())
            .at(0)};
    if (!std::ranges::all_of(arguments[0], [](unsigned char letter) {
            return letter < 0x80 &&
                   (std::isalpha(letter) != 0 || std::string_view(" ,.->").contains(static_cast<char>(letter)));
        }))
        refuse("Its equation is not one.");
    arguments[0] = stringLiteral(replaced(arguments[0], " ", ""));
    for (std::size_t slot = 0; slot < site.count(); ++slot)
        arguments.push_back(site.x(slot));
    site.give(call("torch.einsum", arguments));
}

void loss(Site& site) {
    std::string scores = site.x();
    if (site.op() == "SoftmaxCrossEntropyLoss") {
        scores = text("F.log_softmax({}, dim=1)", scores);
        site.give(scores, 1);
    }
    const Codes arguments{scores, site.x(1) + (site.element(1) == ElementType::Int64 ? "" : ".long()"),
                          site.optional("weight", 2),
                          site.hasAttribute("ignore_index") ? site.fill("ignore_index={ignore_index=0}") : "",
                          site.fill("reduction={reduction=mean|sum|none}")};
    site.give(call("F.nll_loss", arguments));
}

} // namespace

bool writeReduction(Site& site) {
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
    if (!reductions().contains(site.op()))
        return applyRule(site, rules, patterns);
    reduce(site);
    return true;
}

} // namespace netwright::codegen
