#include "core/codegen/node_context.h"

namespace netwright::codegen {
namespace {

void fastGelu(NodeContext& context) {
    context.give(call("F.gelu", {context.fill(context.has(1) ? "{0} + {1}" : "{0}"), R"(approximate="tanh")"}));
}

void normalizeSum(NodeContext& context) {
    const bool isRms = context.op() != "SkipLayerNormalization";
    const std::size_t bias = isRms ? 3 : 4;
    const std::string sum =
        context.assign("sum", context.fill("{0} + {1}") + (context.has(bias) ? " + " + context.x(bias) : ""));
    context.give(call(isRms ? "F.rms_norm" : "F.layer_norm",
                      {sum, sum + ".shape[-1:]", context.x(2), isRms ? "" : context.optional("bias", 3),
                       context.fill("eps={epsilon=1e-12}")}));
    context.give(sum, 3);
}

void normalizeEmbeddings(NodeContext& context) {
    context.attribute("mask_index_type");
    const std::string places = context.has(8) ? context.fill("{8}.long()") : context.fill(":{0}.shape[1]");
    const std::string segments = context.has(1) && context.has(4) ? context.fill(" + {4}[{1}.long()]") : "";
    const std::string sum =
        context.assign("sum", context.fill("{2}[{0}.long()] + {3}") + "[" + places + "]" + segments);
    context.give(call("F.layer_norm", {sum, sum + ".shape[-1:]", context.fill("{5}, {6}, eps={epsilon=1e-12}")}));
    context.give(context.fill(context.has(7) ? "({7} == 1).sum(1).int()" : "{0}.new_zeros({0}.shape[0])"), 1);
    context.give(sum, 2);
}

void fusedProduct(NodeContext& context) {
    const auto operand = [&](std::size_t slot, const std::string& side) {
        const std::string moved = context.x(slot) + (context.flag("transBatch" + side) ? ".movedim(0, -2)" : "");
        return context.flag("trans" + side) && context.knownRank(slot) > 1 ? moved + ".mT" : moved;
    };
    const std::string first = operand(0, "A");
    const std::string product = binary(first, "@", operand(1, "B"));
    context.give(context.real("alpha", 1) == 1 ? product
                                               : binary(numberLiteral(context.real("alpha")), "*", atom(product)));
}

} // namespace

bool writeContrib(NodeContext& context) {
    static const Patterns patterns{{"Gelu", "F.gelu({0})"},
                                   {"BiasGelu", "F.gelu({0} + {1})"},
                                   {"QuickGelu", "{0} * torch.sigmoid({alpha=1.702} * {0})"}};
    static const Rules rules{{"FastGelu", fastGelu},
                             {"SkipLayerNormalization", normalizeSum},
                             {"SkipSimplifiedLayerNormalization", normalizeSum},
                             {"EmbedLayerNormalization", normalizeEmbeddings},
                             {"FusedMatMul", fusedProduct}};
    return context.op() == "QuantizeLinear" || context.op() == "DequantizeLinear" ? writeElementwise(context)
                                                                                  : applyRule(context, rules, patterns);
}

} // namespace netwright::codegen
