#include "core/edits/paste.h"

#include "core/edits/catalogue.h"
#include "core/edits/families.h"
#include "core/formats/open.h"
#include "core/transform/importer.h"
#include "core/transform/opsets.h"
#include "core/transform/surgery.h"

namespace netwright {
namespace {

void paste(Transaction& transaction, Arguments& arguments) {
    const GraphId graph = arguments.addresses().graph(arguments.get<std::string>("graph"));
    std::vector<VersionPtr> parts{makeVersion(
        arguments.holds<ModelPtr>("model")
            ? *arguments.get<ModelPtr>("model")
            : openModelAs(*transaction.model().dialect, arguments.get<std::string>("model"), transaction.stop()),
        transaction.stop())};
    harmonize(transaction, parts);
    const Model& source = parts.front()->model;
    if (arguments.holds<ModelPtr>("model"))
        addSources(transaction.model(), source.origin->all());
    Importer importer(transaction, source, "");
    importer.copyFunctions();
    Addresses addresses(transaction.base().model);
    for (const ValueId input : fedInputs(source, source.root)) {
        const Value& wanted = source.value(input);
        const ValueId namesake = addresses.visibleValue(graph, wanted.name);
        importer.bind(input, namesake && !conflicts(transaction.base().analysis.typeOf(namesake), wanted.declared)
                                 ? namesake
                                 : addInputFor(transaction, graph, wanted.name, wanted.declared));
    }
    importer.copyContents(source.root, graph);
    importOpsets(transaction.model(), graph, source.opsets);
}

} // namespace

ModelPtr copyNodes(const VersionPtr& version, std::span<const NodeId> nodes, const std::stop_token& stop) {
    const Edit& extract = editNamed("extract");
    const Step step = stepFor(extract, extract.entries.front(), version->model, {{std::from_range, nodes}});
    return std::make_shared<const Model>(applyStep(version, step, stop)->model);
}

std::vector<Edit> pasteEdits() {
    return {{"paste",
             Promise::OtherResults,
             {},
             "Adds the nodes and weights of a model. Each of its inputs reads the value of the same name, or else "
             "becomes an input. Nothing reads its outputs yet.",
             {{"model", ParameterType::File, "Model", "The model to add"}, graphParameter()},
             {{"Join", "Add the &Nodes of a Model…", {"model"}}},
             paste}};
}

} // namespace netwright
