#include "core/base/error.h"
#include "core/codegen/site.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace netwright::codegen {
namespace {

Site::List required(Site& site, std::size_t slot, std::string_view attribute = {}) {
    const std::optional<Site::List> list = site.list(slot, attribute);
    if (!list)
        refuse("Its input {} is missing.", slot);
    return *list;
}

/// "1, 2" for a list that is written out, and else the list.
std::string asArguments(const std::string& list) {
    return list.size() > 2 && list.starts_with('[') ? list.substr(1, list.size() - 2) : list;
}

void reshape(Site& site) {
    const std::string x = site.x();
    const Site::List target = required(site, 1, "shape");
    const bool copiesZeros = !site.flag("allowzero");
    if (target.isData)
        return site.give(copiesZeros ? call("onnx_reshape", {x, target.code}) : text("{}.reshape({})", x, target.code));
    Codes sizes;
    for (const Int& size : *target.items)
        sizes.push_back(copiesZeros && size.number == 0 ? text("{}.shape[{}]", x, sizes.size()) : size.code);
    site.give(text("{}.reshape({})", x,
                   asArguments(std::ranges::contains(*target.items, 0, &Int::number) ? listOf(sizes) : target.code)));
}

void flatten(Site& site) {
    const std::int64_t axis = site.integer("axis", 1);
    const std::string x = site.x();
    site.give(axis == 1 && site.rank() > 1 ? x + ".flatten(1)"
              : axis == 0 ? x + ".reshape(1, -1)"
                          : text("{0}.reshape({0}.shape[:{1}].numel(), {0}.shape[{1}:].numel())", x, axis));
}

void transpose(Site& site) {
    const std::string x = site.x();
    if (!site.hasAttribute("perm"))
        return site.give(site.rank() == 2 ? x + ".T" : text("{0}.permute(tuple(reversed(range({0}.dim()))))", x));
    const Integers order = site.integers("perm");
    Integers moved;
    for (const auto& [axis, source] : std::views::enumerate(order))
        if (axis != source)
            moved.push_back(axis);
    site.give(moved.size() == 2 ? text("{}.transpose({}, {})", x, moved[0], moved[1])
                                : text("{}.permute({})", x, asArguments(listOf(order))));
}

void squeeze(Site& site) {
    const std::string x = site.x();
    const std::optional<Site::List> axes = site.list(1, "axes");
    const bool isOne = axes && axes->items && axes->items->size() == 1;
    if (site.op() == "Squeeze")
        return site.give(text("{}.squeeze({})", x,
                              !axes || axes->code == "[]" ? ""
                              : isOne                     ? axes->items->front().code
                                                          : axes->code));
    std::optional<Integers> numbers = required(site, 1, "axes").numbers();
    if (!isOne && (!numbers || std::ranges::any_of(*numbers, [](std::int64_t axis) { return axis < 0; })))
        return site.give(call("onnx_unsqueeze", {x, axes->code}));
    std::string result = isOne ? text("{}.unsqueeze({})", x, axes->items->front().code) : x;
    for (const std::int64_t axis : isOne ? std::multiset<std::int64_t>() : std::multiset(std::from_range, *numbers))
        result += text(".unsqueeze({})", axis);
    site.give(result);
}

Codes inputsOf(Site& site) {
    Codes all;
    for (std::size_t slot = 0; slot < site.count(); ++slot)
        all.push_back(site.x(slot));
    return all;
}

void concatenate(Site& site) {
    const std::string dim = site.fill("dim={axis=1}");
    site.count() == 1 ? site.giveTerm(site.term(0)) : site.give(call("torch.cat", {listOf(inputsOf(site)), dim}));
}

void splitUp(Site& site) {
    const std::size_t parts = site.node().outputs.size();
    const std::string x = site.x();
    const std::optional<Site::List> sizes = site.list(1, "split");
    const std::int64_t axis = site.integer("axis");
    site.attribute("num_outputs");
    // chunk() gives fewer parts than asked for if the last would be empty.
    const bool isEven = site.opset() < 18 || site.size(0, axis).value_or(1) % static_cast<std::int64_t>(parts) == 0;
    site.giveAll(sizes    ? text("{}.split({}, dim={})", x, sizes->code, axis)
                 : isEven ? text("{}.chunk({}, dim={})", x, parts, axis)
                          : text("onnx_split({}, {}, dim={})", x, parts, axis),
                 parts);
}

void slice(Site& site) {
    std::string result = site.x();
    const Site::List starts = required(site, 1, "starts");
    const Site::List ends = required(site, 2, "ends");
    const std::optional<Site::List> axes = site.list(3, "axes");
    const std::optional<Site::List> steps = site.list(4);
    const std::string general = call("onnx_slice", {result, starts.code, ends.code, axes ? "axes=" + axes->code : "",
                                                    steps ? "steps=" + steps->code : ""});
    if (!starts.items || !ends.items || (axes && !axes->numbers()) || (steps && !steps->numbers()))
        return site.give(general);
    std::map<std::int64_t, std::string> ranges;
    Integers flipped;
    for (std::size_t at = 0; at < starts.items->size(); ++at) {
        const Int& start = (*starts.items)[at];
        const Int& end = ends.items->at(at);
        const std::int64_t given = axes ? axes->numbers()->at(at) : static_cast<std::int64_t>(at);
        const std::int64_t axis = given < 0 ? given + site.rank().value_or(0) : given;
        const std::int64_t step = steps ? steps->numbers()->at(at) : 1;
        if (step == -1 && (start.number == -1 || start.number >= INT32_MAX) && end.number.value_or(0) <= -INT32_MAX)
            flipped.push_back(axis);
        else if (step <= 0 || start.number.value_or(0) < -INT32_MAX || end.number.value_or(0) < -INT32_MAX)
            return site.give(general);
        else
            ranges[axis] = text("{}:{}{}", start.number == 0 ? "" : start.code, end.number >= INT32_MAX ? "" : end.code,
                                step == 1 ? "" : text(":{}", step));
    }
    if (ranges.size() > 1 && ranges.begin()->first >= 0 && site.rank() > ranges.rbegin()->first) {
        Codes all(ranges.rbegin()->first + 1, ":");
        for (const auto& [axis, range] : std::exchange(ranges, {}))
            all[axis] = range;
        result += listOf(all);
    }
    for (const auto& [axis, range] : ranges)
        result = indexed(result, axis, site.rank(), range);
    site.give(flipped.empty() ? result : text("{}.flip({})", result, asArguments(listOf(flipped))));
}

void gather(Site& site) {
    const std::int64_t axis = site.integer("axis");
    const TensorPtr table = site.stored(0);
    const Term indices = site.term(1);
    if (table && isFloating(table->element) && table->sizes.size() == 2 && axis == 0 &&
        indices.kind == Term::Kind::Tensor) {
        const std::string module =
            site.addModule("Embedding", {asArguments(listOf(table->sizes))}, {site.holding("weight", 0)});
        return site.give(text("{}(onnx_index({}, {}))", module, site.x(1), table->sizes[0]));
    }
    const std::string x = site.x();
    const bool isPlain =
        indices.kind == Term::Kind::Sizes && !indices.items.empty() && (indices.isScalar || indices.code.empty());
    site.give(indexed(x, axis, site.rank(),
                      !isPlain           ? site.x(1)
                      : indices.isScalar ? indices.items[0].code
                                         : indices.listCode()));
}

void scatter(Site& site) {
    const std::string reduction = site.choice("reduction", "none|add|mul|max|min");
    const std::map<std::string, std::string> names{{"add", "sum"}, {"mul", "prod"}, {"max", "amax"}, {"min", "amin"}};
    const std::string how = reduction == "none" ? "" : "reduce=" + stringLiteral(names.at(reduction));
    if (site.op() == "ScatterND")
        return site.give(call("onnx_scatter_nd", {site.fill("{0}, {1}, {2}"), how}));
    const std::string method = site.fill(how.empty() ? "{0}.scatter" : "{0}.scatter_reduce");
    site.give(call(method, {site.fill("{axis=0}, onnx_index({1}, {0}.shape[{axis=0}]), {2}"), how}));
}

/// ONNX broadcasts both ways, so a 1 in the shape keeps the size that the input has.
void expand(Site& site) {
    const std::string x = site.x();
    const Site::List shape = required(site, 1);
    Codes sizes;
    const Shape own = site.type(0).shape.value_or(Shape());
    const Shape result = site.resultType().shape.value_or(Shape());
    bool isPlain = !shape.isData && site.rank() && shape.items->size() >= own.size();
    for (std::size_t at = 0; isPlain && at < shape.items->size(); ++at) {
        const Int& size = (*shape.items)[at];
        const std::size_t added = shape.items->size() - own.size();
        const bool grows = at < added || own[at - added].size == 1;
        const bool stays = !grows && (size.number == 1 || (at < result.size() && result[at].known() &&
                                                           result[at] == own[at - added] && own[at - added].size));
        isPlain = grows || stays || size.number;
        sizes.push_back(stays ? "-1" : size.code);
    }
    site.give(isPlain ? text("{}.expand({})", x, asArguments(listOf(sizes)))
                      : text("{0}.expand(torch.broadcast_shapes({0}.shape, {1}))", x, shape.code));
}

void pad(Site& site) {
    const std::string x = site.x();
    const Site::List pads = required(site, 1, site.hasAttribute("paddings") ? "paddings" : "pads");
    const std::string mode = site.choice("mode", "constant|reflect|edge|wrap");
    const std::string value = site.has(2) && site.size(2, 0) != 0 ? site.scalar(2) : numberLiteral(site.real("value"));
    const std::string filling = value == "0.0" || value == "0" ? "" : "value=" + value;
    if (mode != "constant" || site.has(3) || pads.isData)
        return site.give(call("onnx_pad", {x, pads.code, keyword("mode", stringLiteral(mode), R"("constant")"), filling,
                                           site.has(3) ? "axes=" + site.list(3)->code : ""}));
    // PyTorch starts with the last axis.
    Codes sides;
    for (std::size_t axis = pads.items->size() / 2; axis-- > 0;)
        sides.insert(sides.end(), {(*pads.items)[axis].code, (*pads.items)[axis + pads.items->size() / 2].code});
    while (sides.size() > 2 && sides.back() == "0" && sides[sides.size() - 2] == "0")
        sides.resize(sides.size() - 2);
    site.give(call("F.pad", {x, listOf(sides), filling}));
}

void range(Site& site) {
    const Codes bounds{site.scalar(0), site.scalar(1), site.scalar(2)};
    // PyTorch refuses a range that runs the wrong way, which in ONNX is empty.

    const Term end = isFloating(site.element()) ? Term() : site.term(1);
    const bool isSafe = (bounds[0] == "0" || (bounds[1].starts_with(bounds[0] + " + ") && !bounds[1].contains('-'))) &&
                        bounds[2] == "1" && !end.items.empty() && end.items[0].isNonNegative;
    const std::string dtype = keyword("dtype", dtypeLiteral(site.element()), isSafe ? "torch.int64" : "");
    site.give(isSafe
                  ? call("torch.arange", {bounds[0] == "0" ? "" : bounds[0], bounds[1], dtype, site.deviceArgument()})
                  : call("onnx_range", {joined(bounds, ", "), dtype, site.deviceArgument()}));
}

void fill(Site& site) {
    const AttributeValue* value = site.attribute("value");
    const TensorPtr tensor = value ? std::vector(std::from_range, itemsOf<TensorPtr>(*value)).at(0) : nullptr;
    const ElementType element = tensor ? tensor->element : ElementType::Float32;
    const std::string dtype = "dtype=" + dtypeLiteral(element);
    const std::string number = !tensor ? "0.0"
                               : element == ElementType::Int64
                                   ? std::to_string(unpackIntegers(tensor->packed()).at(0))
                                   : numberLiteral(tensor->numbers(1).value_or(std::vector<double>()).at(0), element);
    const std::string shape = required(site, 0).code;
    site.give(number == "0.0" || number == "0" ? call("torch.zeros", {shape, dtype, site.deviceArgument()})
                                               : call("torch.full", {shape, number, dtype, site.deviceArgument()}));
}

void triangle(Site& site) {
    const std::string x = site.x();
    site.give(text("{}.{}({})", x, site.flag("upper", true) ? "triu" : "tril", site.has(1) ? site.scalar(1) : ""));
}

void eye(Site& site) {
    site.attribute("dtype");
    site.give(site.fill("torch.ones_like({0}, dtype=" + dtypeLiteral(site.resultType().element) +
                        ").triu({k=0}).tril({k=0})"));
}

void oneHot(Site& site) {
    const Codes arguments{site.x(0), call("int", {site.scalar(1)}), site.x(2), site.fill("axis={axis=-1}")};
    site.give(call("onnx_one_hot", arguments));
}

void compress(Site& site) {
    site.give(site.fill(site.hasAttribute("axis") ? "{0}.index_select({axis=0}, {1}.nonzero()[:, 0])"
                                                  : "{0}.flatten()[{1}.nonzero()[:, 0]]"));
}

void depthToSpace(Site& site) {
    site.give(site.fill(site.choice("mode", "DCR|CRD") == "CRD"
                            ? "F.pixel_shuffle({0}, {blocksize=1})"
                            : "F.pixel_shuffle({0}.unflatten(1, ({blocksize=1} ** 2, -1)).transpose(1, 2).flatten(1, "
                              "2), {blocksize=1})"));
}

void tile(Site& site) {
    const std::string x = site.x();
    site.give(text("{}.repeat({})", x, asArguments(required(site, 1).code)));
}

void shapeOfUnknownRank(Site& site) {
    const std::string sizes = site.fill(site.hasAttribute("end")     ? "{0}.shape[{start=0}:{end=0}]"
                                        : site.hasAttribute("start") ? "{0}.shape[{start=0}:]"
                                                                     : "{0}.shape");
    site.give(call("torch.tensor", {sizes, "dtype=torch.int64", site.deviceArgument()}));
}

void cropOrPad(Site& site) {
    const std::string x = site.x();
    site.give(call("onnx_center_crop_pad",
                   {x, required(site, 1).code,
                    site.hasAttribute("axes") ? listOf(site.integers("axes")) : text("range({}.dim())", x)}));
}

void insert(Site& site) {
    const std::string both = site.fill("[*{0}, {1}]");
    site.give(site.has(2) ? text("[*{0}[:{2}], {1}, *{0}[{2}:]]", site.x(0), site.x(1), site.scalar(2)) : both);
}

void takeItem(Site& site) {
    const std::string list = site.x();
    const std::string position = site.has(1) ? site.scalar(1) : "-1";
    site.give(site.op() == "SequenceAt" ? text("{}[{}]", list, position)
                                        : text("{0}[:{1}] + {0}[{1}:][1:]", list, position));
}

void splitToList(Site& site) {
    const std::string x = site.x();
    const bool keeps = site.flag("keepdims", true);
    const std::string sizes = !site.has(1) ? "1" : site.knownRank(1) == 0 ? site.scalar(1) : required(site, 1).code;
    site.give(site.has(1) || keeps ? text("list({}.split({}, dim={}))", x, sizes, site.integer("axis"))
                                   : text("list({}.unbind({}))", x, site.integer("axis")));
}

} // namespace

bool writeMovement(Site& site) {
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
        {"SequenceConstruct", [](Site& own) { own.give(listOf(inputsOf(own))); }},
        {"SequenceEmpty",
         [](Site& own) {
             own.attribute("dtype");
             own.give("[]");
         }},
        {"SequenceLength",
         [](Site& own) { own.giveTerm({Term::Kind::Sizes, "", {{own.fill("len({0})"), std::nullopt, true}}, true}); }},
        {"ConcatFromSequence", [](Site& own) {
             own.give(
                 own.fill(own.flag("new_axis") ? "torch.stack({0}, dim={axis=0})" : "torch.cat({0}, dim={axis=0})"));
         }}};
    return applyRule(site, rules, patterns);
}

} // namespace netwright::codegen
