#include "core/base/error.h"
#include "core/codegen/node_context.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace netwright::codegen {
namespace {

NodeContext::List required(NodeContext& context, std::size_t slot, std::string_view attribute = {}) {
    const std::optional<NodeContext::List> list = context.list(slot, attribute);
    if (!list)
        refuse("Its input {} is missing.", slot);
    return *list;
}

/// "1, 2" for a list that is written out, and else the list.
std::string asArguments(const std::string& list) {
    return list.size() > 2 && list.starts_with('[') ? list.substr(1, list.size() - 2) : list;
}

void reshape(NodeContext& context) {
    const std::string x = context.x();
    const NodeContext::List target = required(context, 1, "shape");
    const bool copiesZeros = !context.flag("allowzero");
    if (target.isData)
        return context.give(copiesZeros ? call("onnx_reshape", {x, target.code})
                                        : text("{}.reshape({})", x, target.code));
    Codes sizes;
    for (const Int& size : *target.items)
        sizes.push_back(copiesZeros && size.number == 0 ? text("{}.shape[{}]", x, sizes.size()) : size.code);
    context.give(
        text("{}.reshape({})", x,
             asArguments(std::ranges::contains(*target.items, 0, &Int::number) ? listOf(sizes) : target.code)));
}

void flatten(NodeContext& context) {
    const std::int64_t axis = context.integer("axis", 1);
    const std::string x = context.x();
    context.give(axis == 1 && context.rank() > 1 ? x + ".flatten(1)"
                 : axis == 0 ? x + ".reshape(1, -1)"
                             : text("{0}.reshape({0}.shape[:{1}].numel(), {0}.shape[{1}:].numel())", x, axis));
}

void transpose(NodeContext& context) {
    const std::string x = context.x();
    if (!context.hasAttribute("perm"))
        return context.give(context.rank() == 2 ? x + ".T" : text("{0}.permute(tuple(reversed(range({0}.dim()))))", x));
    const Integers order = context.integers("perm");
    Integers moved;
    for (const auto& [axis, source] : std::views::enumerate(order))
        if (axis != source)
            moved.push_back(axis);
    context.give(moved.size() == 2 ? text("{}.transpose({}, {})", x, moved[0], moved[1])
                                   : text("{}.permute({})", x, asArguments(listOf(order))));
}

void squeeze(NodeContext& context) {
    const std::string x = context.x();
    const std::optional<NodeContext::List> axes = context.list(1, "axes");
    const bool isOne = axes && axes->items && axes->items->size() == 1;
    if (context.op() == "Squeeze")
        return context.give(text("{}.squeeze({})", x,
                                 !axes || axes->code == "[]" ? ""
                                 : isOne                     ? axes->items->front().code
                                                             : axes->code));
    std::optional<Integers> numbers = required(context, 1, "axes").numbers();
    if (!isOne && (!numbers || std::ranges::any_of(*numbers, [](std::int64_t axis) { return axis < 0; })))
        return context.give(call("onnx_unsqueeze", {x, axes->code}));
    std::string result = isOne ? text("{}.unsqueeze({})", x, axes->items->front().code) : x;
    for (const std::int64_t axis : isOne ? std::multiset<std::int64_t>() : std::multiset(std::from_range, *numbers))
        result += text(".unsqueeze({})", axis);
    context.give(result);
}

Codes inputsOf(NodeContext& context) {
    Codes all;
    for (std::size_t slot = 0; slot < context.count(); ++slot)
        all.push_back(context.x(slot));
    return all;
}

void concatenate(NodeContext& context) {
    const std::string dim = context.fill("dim={axis=1}");
    context.count() == 1 ? context.giveTerm(context.term(0))
                         : context.give(call("torch.cat", {listOf(inputsOf(context)), dim}));
}

void splitUp(NodeContext& context) {
    const std::size_t parts = context.node().outputs.size();
    const std::string x = context.x();
    const std::optional<NodeContext::List> sizes = context.list(1, "split");
    const std::int64_t axis = context.integer("axis");
    context.attribute("num_outputs");
    // chunk() gives fewer parts than asked for if the last would be empty.
    const bool isEven =
        context.opset() < 18 || context.size(0, axis).value_or(1) % static_cast<std::int64_t>(parts) == 0;
    context.giveAll(sizes    ? text("{}.split({}, dim={})", x, sizes->code, axis)
                    : isEven ? text("{}.chunk({}, dim={})", x, parts, axis)
                             : text("onnx_split({}, {}, dim={})", x, parts, axis),
                    parts);
}

void slice(NodeContext& context) {
    std::string result = context.x();
    const NodeContext::List starts = required(context, 1, "starts");
    const NodeContext::List ends = required(context, 2, "ends");
    const std::optional<NodeContext::List> axes = context.list(3, "axes");
    const std::optional<NodeContext::List> steps = context.list(4);
    const std::string general = call("onnx_slice", {result, starts.code, ends.code, axes ? "axes=" + axes->code : "",
                                                    steps ? "steps=" + steps->code : ""});
    if (!starts.items || !ends.items || (axes && !axes->numbers()) || (steps && !steps->numbers()))
        return context.give(general);
    std::map<std::int64_t, std::string> ranges;
    Integers flipped;
    for (std::size_t at = 0; at < starts.items->size(); ++at) {
        const Int& start = (*starts.items)[at];
        const Int& end = ends.items->at(at);
        const std::int64_t given = axes ? axes->numbers()->at(at) : static_cast<std::int64_t>(at);
        const std::int64_t axis = given < 0 ? given + context.rank().value_or(0) : given;
        const std::int64_t step = steps ? steps->numbers()->at(at) : 1;
        if (step == -1 && (start.number == -1 || start.number >= INT32_MAX) && end.number.value_or(0) <= -INT32_MAX)
            flipped.push_back(axis);
        else if (step <= 0 || start.number.value_or(0) < -INT32_MAX || end.number.value_or(0) < -INT32_MAX)
            return context.give(general);
        else
            ranges[axis] = text("{}:{}{}", start.number == 0 ? "" : start.code, end.number >= INT32_MAX ? "" : end.code,
                                step == 1 ? "" : text(":{}", step));
    }
    if (ranges.size() > 1 && ranges.begin()->first >= 0 && context.rank() > ranges.rbegin()->first) {
        Codes all(ranges.rbegin()->first + 1, ":");
        for (const auto& [axis, range] : std::exchange(ranges, {}))
            all[axis] = range;
        result += listOf(all);
    }
    for (const auto& [axis, range] : ranges)
        result = indexed(result, axis, context.rank(), range);
    context.give(flipped.empty() ? result : text("{}.flip({})", result, asArguments(listOf(flipped))));
}

void gather(NodeContext& context) {
    const std::int64_t axis = context.integer("axis");
    const TensorPtr table = context.stored(0);
    const Term indices = context.term(1);
    if (table && isFloating(table->element) && table->sizes.size() == 2 && axis == 0 &&
        indices.kind == Term::Kind::Tensor) {
        const std::string module =
            context.addModule("Embedding", {asArguments(listOf(table->sizes))}, {context.holding("weight", 0)});
        return context.give(text("{}(onnx_index({}, {}))", module, context.x(1), table->sizes[0]));
    }
    const std::string x = context.x();
    const bool isPlain =
        indices.kind == Term::Kind::Sizes && !indices.items.empty() && (indices.isScalar || indices.code.empty());
    context.give(indexed(x, axis, context.rank(),
                         !isPlain           ? context.x(1)
                         : indices.isScalar ? indices.items[0].code
                                            : indices.listCode()));
}

void scatter(NodeContext& context) {
    const std::string reduction = context.choice("reduction", "none|add|mul|max|min");
    const std::map<std::string, std::string> names{{"add", "sum"}, {"mul", "prod"}, {"max", "amax"}, {"min", "amin"}};
    const std::string how = reduction == "none" ? "" : "reduce=" + stringLiteral(names.at(reduction));
    if (context.op() == "ScatterND")
        return context.give(call("onnx_scatter_nd", {context.fill("{0}, {1}, {2}"), how}));
    const std::string method = context.fill(how.empty() ? "{0}.scatter" : "{0}.scatter_reduce");
    context.give(call(method, {context.fill("{axis=0}, onnx_index({1}, {0}.shape[{axis=0}]), {2}"), how}));
}

/// ONNX broadcasts both ways, so a 1 in the shape keeps the size that the input has.
void expand(NodeContext& context) {
    const std::string x = context.x();
    const NodeContext::List shape = required(context, 1);
    Codes sizes;
    const Shape own = context.type(0).shape.value_or(Shape());
    const Shape result = context.resultType().shape.value_or(Shape());
    bool isPlain = !shape.isData && context.rank() && shape.items->size() >= own.size();
    for (std::size_t at = 0; isPlain && at < shape.items->size(); ++at) {
        const Int& size = (*shape.items)[at];
        const std::size_t added = shape.items->size() - own.size();
        const bool grows = at < added || own[at - added].size == 1;
        const bool stays = !grows && (size.number == 1 || (at < result.size() && result[at].known() &&
                                                           result[at] == own[at - added] && own[at - added].size));
        isPlain = grows || stays || size.number;
        sizes.push_back(stays ? "-1" : size.code);
    }
    context.give(isPlain ? text("{}.expand({})", x, asArguments(listOf(sizes)))
                         : text("{0}.expand(torch.broadcast_shapes({0}.shape, {1}))", x, shape.code));
}

void pad(NodeContext& context) {
    const std::string x = context.x();
    const NodeContext::List pads = required(context, 1, context.hasAttribute("paddings") ? "paddings" : "pads");
    const std::string mode = context.choice("mode", "constant|reflect|edge|wrap");
    const std::string value =
        context.has(2) && context.size(2, 0) != 0 ? context.scalar(2) : numberLiteral(context.real("value"));
    const std::string filling = value == "0.0" || value == "0" ? "" : "value=" + value;
    if (mode != "constant" || context.has(3) || pads.isData)
        return context.give(call("onnx_pad", {x, pads.code, keyword("mode", stringLiteral(mode), R"("constant")"),
                                              filling, context.has(3) ? "axes=" + context.list(3)->code : ""}));
    // PyTorch starts with the last axis.
    Codes sides;
    for (std::size_t axis = pads.items->size() / 2; axis-- > 0;)
        sides.insert(sides.end(), {(*pads.items)[axis].code, (*pads.items)[axis + pads.items->size() / 2].code});
    while (sides.size() > 2 && sides.back() == "0" && sides[sides.size() - 2] == "0")
        sides.resize(sides.size() - 2);
    context.give(call("F.pad", {x, listOf(sides), filling}));
}

void range(NodeContext& context) {
    const Codes bounds{context.scalar(0), context.scalar(1), context.scalar(2)};
    // PyTorch refuses a range that runs the wrong way, which in ONNX is empty.

    const Term end = isFloating(context.element()) ? Term() : context.term(1);
    const bool isSafe = (bounds[0] == "0" || (bounds[1].starts_with(bounds[0] + " + ") && !bounds[1].contains('-'))) &&
                        bounds[2] == "1" && !end.items.empty() && end.items[0].isNonNegative;
    const std::string dtype = keyword("dtype", dtypeLiteral(context.element()), isSafe ? "torch.int64" : "");
    context.give(
        isSafe ? call("torch.arange", {bounds[0] == "0" ? "" : bounds[0], bounds[1], dtype, context.deviceArgument()})
               : call("onnx_range", {joined(bounds, ", "), dtype, context.deviceArgument()}));
}

void fill(NodeContext& context) {
    const AttributeValue* value = context.attribute("value");
    const TensorPtr tensor = value ? std::vector(std::from_range, itemsOf<TensorPtr>(*value)).at(0) : nullptr;
    const ElementType element = tensor ? tensor->element : ElementType::Float32;
    const std::string dtype = "dtype=" + dtypeLiteral(element);
    const std::string number = !tensor ? "0.0"
                               : element == ElementType::Int64
                                   ? std::to_string(unpackIntegers(tensor->packed()).at(0))
                                   : numberLiteral(tensor->numbers(1).value_or(std::vector<double>()).at(0), element);
    const std::string shape = required(context, 0).code;
    context.give(number == "0.0" || number == "0"
                     ? call("torch.zeros", {shape, dtype, context.deviceArgument()})
                     : call("torch.full", {shape, number, dtype, context.deviceArgument()}));
}

void triangle(NodeContext& context) {
    const std::string x = context.x();
    context.give(
        text("{}.{}({})", x, context.flag("upper", true) ? "triu" : "tril", context.has(1) ? context.scalar(1) : ""));
}

void eye(NodeContext& context) {
    context.attribute("dtype");
    context.give(context.fill("torch.ones_like({0}, dtype=" + dtypeLiteral(context.resultType().element) +
                              ").triu({k=0}).tril({k=0})"));
}

void oneHot(NodeContext& context) {
    const Codes arguments{context.x(0), call("int", {context.scalar(1)}), context.x(2), context.fill("axis={axis=-1}")};
    context.give(call("onnx_one_hot", arguments));
}

void compress(NodeContext& context) {
    context.give(context.fill(context.hasAttribute("axis") ? "{0}.index_select({axis=0}, {1}.nonzero()[:, 0])"
                                                           : "{0}.flatten()[{1}.nonzero()[:, 0]]"));
}

void depthToSpace(NodeContext& context) {
    context.give(
        context.fill(context.choice("mode", "DCR|CRD") == "CRD"
                         ? "F.pixel_shuffle({0}, {blocksize=1})"
                         : "F.pixel_shuffle({0}.unflatten(1, ({blocksize=1} ** 2, -1)).transpose(1, 2).flatten(1, "
                           "2), {blocksize=1})"));
}

void tile(NodeContext& context) {
    const std::string x = context.x();
    context.give(text("{}.repeat({})", x, asArguments(required(context, 1).code)));
}

void shapeOfUnknownRank(NodeContext& context) {
    const std::string sizes = context.fill(context.hasAttribute("end")     ? "{0}.shape[{start=0}:{end=0}]"
                                           : context.hasAttribute("start") ? "{0}.shape[{start=0}:]"
                                                                           : "{0}.shape");
    context.give(call("torch.tensor", {sizes, "dtype=torch.int64", context.deviceArgument()}));
}

void cropOrPad(NodeContext& context) {
    const std::string x = context.x();
    context.give(call("onnx_center_crop_pad",
                      {x, required(context, 1).code,
                       context.hasAttribute("axes") ? listOf(context.integers("axes")) : text("range({}.dim())", x)}));
}

void insert(NodeContext& context) {
    const std::string both = context.fill("[*{0}, {1}]");
    context.give(context.has(2) ? text("[*{0}[:{2}], {1}, *{0}[{2}:]]", context.x(0), context.x(1), context.scalar(2))
                                : both);
}

void takeItem(NodeContext& context) {
    const std::string list = context.x();
    const std::string position = context.has(1) ? context.scalar(1) : "-1";
    context.give(context.op() == "SequenceAt" ? text("{}[{}]", list, position)
                                              : text("{0}[:{1}] + {0}[{1}:][1:]", list, position));
}

void splitToList(NodeContext& context) {
    const std::string x = context.x();
    const bool keeps = context.flag("keepdims", true);
    const std::string sizes = !context.has(1)             ? "1"
                              : context.knownRank(1) == 0 ? context.scalar(1)
                                                          : required(context, 1).code;
    context.give(context.has(1) || keeps ? text("list({}.split({}, dim={}))", x, sizes, context.integer("axis"))
                                         : text("list({}.unbind({}))", x, context.integer("axis")));
}

} // namespace

bool writeMovement(NodeContext& context) {
    static const Patterns patterns{
        {"GatherElements", "{0}.gather({axis=0}, onnx_index({1}, {0}.shape[{axis=0}]))"},
        {"GatherND", "onnx_gather_nd({0}, {1}, {batch_dims=0})"},
        {"NonZero", "{0}.nonzero().T"},
        {"SpaceToDepth",
         "F.pixel_unshuffle({0}, {blocksize=1}).unflatten(1, (-1, {blocksize=1} ** 2)).transpose(1, 2).flatten(1, 2)"},
        {"ReverseSequence", "onnx_reverse_sequence({0}, {1}, time_axis={time_axis=0}, batch_axis={batch_axis=1})"}};
    static const Rules rules{
        {"Reshape", reshape},
        {"Flatten", flatten},
        {"Transpose", transpose},
        {"Squeeze", squeeze},
        {"Unsqueeze", squeeze},
        {"Concat", concatenate},
        {"Split", splitUp},
        {"Slice", slice},
        {"Gather", gather},
        {"Scatter", scatter},
        {"ScatterElements", scatter},
        {"ScatterND", scatter},
        {"Expand", expand},
        {"Pad", pad},
        {"Range", range},
        {"ConstantOfShape", fill},
        {"Trilu", triangle},
        {"EyeLike", eye},
        {"OneHot", oneHot},
        {"Compress", compress},
        {"DepthToSpace", depthToSpace},
        {"Tile", tile},
        {"Shape", shapeOfUnknownRank},
        {"CenterCropPad", cropOrPad},
        {"SequenceInsert", insert},
        {"SequenceAt", takeItem},
        {"SequenceErase", takeItem},
        {"SplitToSequence", splitToList},
        {"SequenceConstruct", [](NodeContext& own) { own.give(listOf(inputsOf(own))); }},
        {"SequenceEmpty",
         [](NodeContext& own) {
             own.attribute("dtype");
             own.give("[]");
         }},
        {"SequenceLength",
         [](NodeContext& own) {
             own.giveTerm({Term::Kind::Sizes, "", {{own.fill("len({0})"), std::nullopt, true}}, true});
         }},
        {"ConcatFromSequence", [](NodeContext& own) {
             own.give(
                 own.fill(own.flag("new_axis") ? "torch.stack({0}, dim={axis=0})" : "torch.cat({0}, dim={axis=0})"));
         }}};
    return applyRule(context, rules, patterns);
}

} // namespace netwright::codegen
