// Opening a model, and all that is written from one.

#include "core/codegen/pytorch.h"
#include "core/formats/open.h"
#include "core/formats/saving.h"
#include "core/formats/weight_export.h"
#include "core/graph/abilities.h"
#include "core/web_page/web_page.h"
#include "core/workers/layout_workers.h"
#include "python/engine/engine.h"

namespace netwright::python {
namespace {

using namespace nb::literals;

Snapshot openVersion(const Job& job, const std::string& path, bool isTemporary) {
    Model model = openModel(path, job.stop());
    if (isTemporary)
        model.origin = std::make_shared<const Origin>();
    return Snapshot(makeVersion(std::move(model), job.stop()));
}

/// Nobody can be asked, so an objection stands.
void writeOutput(const Job& job, FilePlan plan) try {
    writeFiles(std::move(plan), {.stop = job.stop()});
} catch (const Objection& objection) {
    refuse("{} Choose another name or folder, or move that file away.", objection.what());
}

void saveVersion(const Job& job, const Snapshot& snapshot, const std::string& target, std::optional<bool> isExternal) {
    const WeightStorage storage = !isExternal   ? WeightStorage::AsBefore
                                  : *isExternal ? WeightStorage::External
                                                : WeightStorage::Inline;
    writeOutput(job, planSave(snapshot.model(), target, job.stop(), storage));
}

std::string saveInto(const Job& job, const Snapshot& snapshot, const std::string& folder, const std::string& stem) {
    const FilePlan plan = planSaveUnderFreeName(snapshot.model(), folder, stem, {}, job.stop());
    writeOutput(job, plan);
    return plan.named.path.string();
}

/// The file that holds this very version, if it has had no edits.
std::optional<std::string> currentFileOf(const Snapshot& snapshot) {
    const FileStamps& files = snapshot.model().origin->own;
    return areCurrent(files) ? std::optional(files.front().path.string()) : std::nullopt;
}

Snapshot convertVersion(const Job& job, const Snapshot& snapshot) {
    return Snapshot(makeVersion(convertToOnnx(snapshot.model(), job.stop()), job.stop()));
}

void exportScript(const Job& job, const Snapshot& snapshot, const std::string& target) {
    const Script script = exportToPyTorch(snapshot.version(), {}, job.stop());
    writeOutput(job, madeFrom(snapshot.model().origin->all(), planScript(script, target)));
}

void exportWeights(const Job& job, const Snapshot& snapshot, const std::string& target) {
    if (!isNameOfWeightsFile(target))
        refuse("Weights are exported to an .npz or a .safetensors file, which '{}' is not.", target);
    writeOutput(job, planWeightExport(snapshot.model(), target));
}

Layouter layouterFor(const Job& job) {
    return Layouter(LayoutWorkers{.program = job.workers / "netwright-layout"});
}

void writeWebPage(const Job& job, const Snapshot& snapshot, const std::string& title, const std::string& target,
                  bool isFlat, bool holdsWeights) {
    Layouter layouter = layouterFor(job);
    const WebPageRequest request{.title = title, .view = {.grouped = !isFlat}, .holdsWeights = holdsWeights};
    writeOutput(job, planWebPage(snapshot.version(), request, layouter, target, job.stop()));
}

std::string notebookView(const Job& job, const Snapshot& snapshot, const std::string& title) {
    Layouter layouter = layouterFor(job);
    return framed(makeWebPage(snapshot.version(), {.title = title}, layouter, job.stop()));
}

} // namespace

void bindFiles(nb::module_& engine) {
    nb::class_<ScratchFolder>(engine, "ScratchFolder").def(nb::init<>()).def_prop_ro("path", [](ScratchFolder& self) {
        return std::filesystem::canonical(self.path()).string();
    });
    engine.def("open", openVersion, WithoutGil());
    engine.def("save", saveVersion, "job"_a, "version"_a, "target"_a, "external"_a.none(), WithoutGil());
    engine.def("save_into", saveInto, WithoutGil());
    engine.def("current_file", currentFileOf);
    engine.def("is_onnx", [](const Snapshot& snapshot) {
        return snapshot.model().dialect->ability<HasOnnxOperators>() && !snapshot.model().dialect->isReadOnly();
    });
    engine.def("can_be_saved", [](const Snapshot& snapshot) { return formatOf(snapshot.model()).planSave != nullptr; });
    engine.def("to_onnx", convertVersion, WithoutGil());
    engine.def("export_pytorch", exportScript, WithoutGil());
    engine.def("export_weights", exportWeights, WithoutGil());
    engine.def("write_web_page", writeWebPage, WithoutGil());
    engine.def("notebook_view", notebookView, WithoutGil());
}

} // namespace netwright::python
