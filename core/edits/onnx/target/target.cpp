#include "core/edits/onnx/target/target.h"

#include "core/base/error.h"
#include "core/formats/json_file.h"
#include "core/formats/onnx/operators.h"
#include "core/runtime/inputs.h"

#include <ranges>

namespace netwright {
namespace {

constexpr std::int64_t targetVersion = 1;
constexpr std::int64_t largestTargetFile = 1'000'000;

std::vector<std::string> standardOperators() {
    std::vector<std::string> known;
    for (std::int64_t opset : {std::int64_t{9}, onnx_format::newestOpset("").value_or(0)})
        for (const Schema* schema : onnx_format::allSchemas({{"", opset}}))
            known.push_back(schema->op.type);
    return known;
}

void addOperators(Target& target, const std::vector<std::string>& names) {
    const std::vector<std::string> known = standardOperators();
    for (const std::string& name : names) {
        // Vendors also write "onnx::Conv" and "com.microsoft:Gelu".
        std::string plain = replaced(replaced(lowercase(trimmed(name)), "::", "."), ":", ".");
        for (const std::string_view domain : {"ai.onnx.", "onnx."})
            if (plain.starts_with(domain) && plain.find('.', domain.size()) == std::string::npos)
                plain.erase(0, domain.size());
        if (plain.find_first_of(" \t") != std::string::npos)
            refuse("'{}' is no operator's name. Give one on each line.", name);
        if (!std::ranges::contains(known, plain, lowercase) && plain.find_first_of(".*") == std::string::npos)
            if (const std::string hint = suggestion(name, known); !hint.empty())
                target.doubts.push_back(text("The target lists '{}', which ONNX does not have.{}", name, hint));
        target.operators.insert(std::move(plain));
    }
}

std::vector<std::string> textsAt(const Json& json, const std::string& member) {
    if (!json.at(member).is_array() || !std::ranges::all_of(json.at(member), &Json::is_string))
        refuse("'{}' must be a list of names.", member);
    return json.at(member).get<std::vector<std::string>>();
}

Target targetFromJson(const Json& json) {
    const std::vector<std::string> members{"operators", "opset", "types", "static_shapes", "target_version", "name"};
    if (json.value("target_version", Json(targetVersion)) != targetVersion)
        refuse("Its version is {}, and this release reads version {}.", json["target_version"].dump(), targetVersion);
    for (const auto& member : json.items())
        if (!std::ranges::contains(members, member.key()))
            refuse("'{}' is not something that a target has.{}", member.key(), suggestion(member.key(), members));
    Target target;
    if (json.contains("operators"))
        addOperators(target, textsAt(json, "operators"));
    else if (json.contains("opset") || json.contains("types") || json.contains("static_shapes"))
        addOperators(target, standardOperators());
    if (json.contains("opset") && (!json["opset"].is_number_integer() || json["opset"] < 1))
        refuse("'opset' must be a whole number, such as 13.");
    if (json.contains("opset"))
        target.opset = json["opset"].get<std::int64_t>();
    if (!json.value("static_shapes", Json(false)).is_boolean())
        refuse("'static_shapes' must be true or false.");
    target.needsStaticShapes = json.value("static_shapes", false);
    for (const std::string& name : json.contains("types") ? textsAt(json, "types") : std::vector<std::string>()) {
        const std::string plain = lowercase(name);
        const auto element = elementTypeNamed(plain == "float" ? "float32" : plain == "double" ? "float64" : plain);
        if (!element)
            refuse("'{}' is no type. Types are named as float16, int8 and bool are.", name);
        target.types.insert(*element);
    }
    return target;
}

Target targetFromText(std::string_view content) {
    if (!looksLikeText(content))
        refuse("It is not text in UTF-8.");
    if (const std::string_view start = trimmed(content);
        start.starts_with('{') || start.starts_with('[') || start.starts_with("//")) {
        const Json json = parseJson(content);
        return targetFromJson(json.is_array() ? Json{{"operators", json}} : json);
    }
    std::vector<std::string> names;
    for (const std::string& line : split(replaced(std::string(content), "\r", "\n"), '\n'))
        names.append_range(split(replaced(replaced(line.substr(0, line.find('#')), ";", ","), "\"", ""), ','));
    Target target;
    addOperators(target, names);
    return target;
}

/// A stored list of axes or sizes must be int64 whatever the device computes in.
bool isSetting(const Model& model, const Node& node, std::size_t slot) {
    const Schema* schema = model.dialect->schema(node.op, model.opsetsFor(node.graph));
    return schema && slot > 0 && slot < schema->inputs.size() && isStored(model, node.inputs[slot]) &&
           (schema->inputs[slot].elements.size() == 1 || node.op.type == "Slice" || node.op.type == "Resize");
}

std::string whyUnsupported(const Version& version, const Node& node, const Target& target, bool isCall) {
    const Model& model = version.model;
    if (!target.lists(node.op))
        return text("the target has no {}{}", node.op.qualified(), isCall ? ", which is a function of the model" : "");
    const Opsets older{{"", target.opset.value_or(0)}};
    if (const Opsets& opsets = model.opsetsFor(node.graph);
        target.opset && versionOf(opsets, "") > target.opset && node.op.domain.empty() &&
        model.dialect->schema(node.op, opsets) && !model.dialect->schema(node.op, older))
        return text("opset {} has no {}", *target.opset, node.op.type);
    std::vector<ValueId> values = node.outputs;
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
        if (node.inputs[slot] && !isSetting(model, node, slot))
            values.push_back(node.inputs[slot]);
    std::erase_if(values, [&](ValueId value) { return !value || !model.value(value).isRead(); });
    for (const ValueId value : values)
        if (const ElementType element = innermostOf(version.analysis.typeOf(value)).element;
            !target.types.empty() && element != ElementType::Unknown && !target.types.contains(element))
            return text("the target has no {}", nameOf(element));
    const auto isStatic = [&](ValueId value) { return hasAllSizes(version.analysis.typeOf(value)); };
    return !target.needsStaticShapes || std::ranges::all_of(values, isStatic)
               ? ""
               : "the target needs static shapes, and this node's are not";
}

} // namespace

bool Target::lists(const Operator& op) const {
    const std::string name = lowercase(Operator{op.type, op.domain}.qualified());
    return operators.contains(name) || std::ranges::any_of(operators, [&](const std::string& listed) {
               return listed.contains('*') && fitsWildcard(listed, name);
           });
}

Target readTarget(const Path& path) {
    const SourceFile file(path);
    try {
        if (file.size() > largestTargetFile)
            refuse("It has {}, and a target has at most {}.", humanBytes(file.size()), humanBytes(largestTargetFile));
        Target target = targetFromText(withoutByteOrderMark(file.read(0, file.size())));
        if (target.operators.empty())
            refuse("It lists no operators.");
        return target;
    } catch (const Refusal& refusal) {
        refuse("'{}' cannot be used as a target. {}", path.string(), refusal.what());
    }
}

std::string targetTextFor(const Version& version) {
    const Model& model = version.model;
    std::set<std::string> operators;
    for (const NodeId node : model.allNodes())
        if (!model.dialect->isConstant(model.node(node)))
            operators.insert(model.node(node).op.qualified());
    Json json{{"target_version", targetVersion}};
    if (const std::optional<std::int64_t> opset = versionOf(model.opsets, ""))
        json["opset"] = *opset;
    json["static_shapes"] = false;
    json["operators"] = operators;
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Obstacles findUnsupported(const Version& version, const Target& target) {
    const Model& model = version.model;
    const std::map<Operator, GraphId> functions = model.functionsByOperator();
    Obstacles unsupported;
    for (const NodeId id : model.allNodes()) {
        const Node& node = model.node(id);
        // A function that the target lists is one of its own operators.
        const std::optional<Function>& around = model.graph(model.outermost(node.graph)).function;
        if (model.dialect->isConstant(node) || (around && target.operators.contains(lowercase(around->op.qualified()))))
            continue;
        if (std::string reason = whyUnsupported(version, node, target, functions.contains(node.op)); !reason.empty())
            unsupported[id] = std::move(reason);
    }
    return unsupported;
}

std::string describeMisfit(const Model& model, const Target& target) {
    const std::int64_t opset = versionOf(model.opsets, "").value_or(0);
    return opset > target.opset.value_or(opset)
               ? text("The model has opset {}, and the target takes at most {}.", opset, target.opset.value_or(0))
               : "";
}

} // namespace netwright
