#include "tests/support/models.h"

#include "core/formats/onnx/onnx.h"
#include "core/recipes/action.h"
#include "core/recipes/recipe.h"

namespace netwright::test {
namespace {

std::string namesOf(const Model& model, std::span<const ValueId> values) {
    std::vector<std::string> names;
    for (const ValueId value : values)
        names.push_back(value ? model.value(value).name : "");
    return joined(names, ",");
}

} // namespace

VersionPtr parse(const std::string& syntax) {
    const std::string header = R"(<ir_version: 9, opset_import: ["" : 18, "local" : 1]> )";
    return makeVersion(onnx_format::parse(trimmed(syntax).starts_with('<') ? syntax : header + syntax));
}

VersionPtr inOpset(int opset, const std::string& graph) {
    return parse(
        text(R"(<ir_version: 10, opset_import: ["" : {}, "com.microsoft" : 1, "local" : 1]> {})", opset, graph));
}

VersionPtr edited(const VersionPtr& version, std::vector<Step> steps) {
    return perform(version, {std::move(steps), true}).version;
}

VersionPtr edited(const VersionPtr& version, std::string_view recipe, const Path& folder) {
    return edited(version, parseRecipe(recipe, folder));
}

VersionPtr afterSteps(const VersionPtr& version, const std::string& steps, const Path& folder) {
    return edited(version, "[" + replaced(steps, "'", "\"") + "]", folder);
}

std::string someWeight(const std::string& name, const std::vector<int>& sizes) {
    std::vector<std::string> numbers(std::ranges::fold_left(sizes, 1, std::multiplies()));
    for (std::size_t index = 0; index < numbers.size(); ++index)
        numbers[index] = text("{:.2f}", static_cast<double>((index * 37 + name.front()) % 19) / 20 - 0.45);
    return text("float{} {} = {{{}}}", std::format("{}", sizes), name, joined(numbers, ", "));
}

std::string dump(const Model& model, GraphId graph) {
    graph = graph ? graph : model.root;
    const Graph& found = model.graph(graph);
    std::string line =
        text("{} → {}:", namesOf(model, fedInputs(model, graph)), namesOf(model, valuesOf(found.outputs)));
    for (const NodeId id : found.nodes) {
        const Node& node = model.node(id);
        line += text(" {}={}({})", namesOf(model, node.outputs), node.op.type, namesOf(model, node.inputs));
        for (const GraphId body : bodiesOf(node))
            line += "{" + std::string(trimmed(dump(model, body))) + "}";
    }
    return found.weights.empty() ? line : line + " | " + namesOf(model, found.weights);
}

std::string namesOf(const Model& model, std::span<const NodeId> nodes) {
    std::vector<std::string> names;
    for (const NodeId node : nodes)
        names.push_back(model.node(node).name);
    return joined(names, " ");
}

std::string typeOf(const VersionPtr& version, std::string_view address) {
    return describe(version->analysis.typeOf(Addresses(version->model).value(address)));
}

QString refusalOf(const std::function<void()>& action) {
    try {
        action();
    } catch (const Refusal& refusal) {
        return refusal.what();
    }
    return "not refused";
}

Path example(std::string_view name) {
    return Path(SOURCE_FOLDER) / "resources" / "examples" / name;
}

std::string contentOf(const Path& path) {
    const SourceFile file(path);
    return file.read(0, file.size());
}

Path Folder::write(std::string_view name, std::string_view content) const {
    std::filesystem::create_directories((*this / name).parent_path());
    writeFiles(planFile(*this / name, contentFrom(std::string(content))));
    return *this / name;
}

Path Folder::save(std::string_view name, const Model& model) const {
    std::filesystem::create_directories((*this / name).parent_path());
    model.dialect->save(model, *this / name, {});
    return *this / name;
}

std::string Folder::listing() const {
    return QDir(m_folder.path())
        .entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot, QDir::Name)
        .join(' ')
        .toStdString();
}

std::string bytesOf(const Model& model) {
    return contentOf(Folder().save("model.onnx", model));
}

} // namespace netwright::test
