#include "python/engine/engine.h"

#include "core/runtime/sample_set.h"

namespace netwright::python {
namespace {

/// The program reads images with Qt, which this process does not have. They must not be passed over in silence.
bool hasNameOfImage(const Path& path) {
    constexpr auto extensions = std::to_array<std::string_view>(
        {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".tif", ".tiff", ".ppm", ".pgm"});
    return std::ranges::contains(extensions, lowercase(path.extension().string()));
}

Pixels refuseImage(const Path& path, std::int64_t, std::int64_t, PictureOptions::Fit) {
    refuse("'{}' is an image, which the Python package does not read. Give the samples as arrays.", path.string());
}

void raiseAsError(const std::exception_ptr& thrown, void* errorType) {
    const auto raise = [errorType](const std::exception& error) {
        PyErr_SetObject(static_cast<PyObject*>(errorType), textToPython(error.what()).ptr());
    };
    try {
        std::rethrow_exception(thrown);
    } catch (const Refusal& refusal) {
        raise(refusal);
    } catch (const std::filesystem::filesystem_error& error) {
        raise(error);
    }
}

} // namespace

RunWorker Job::makeWorker(RunOptions options) {
    options.program = workers / "netwright-run";
    options.samples = std::make_shared<const SampleReading>(ImageDecoder{hasNameOfImage, refuseImage});
    return RunWorker(options, stop(), [this](double share) { progress = share; });
}

} // namespace netwright::python

NB_MODULE(_engine, engine) {
    using namespace netwright;
    using namespace netwright::python;
    using namespace nb::literals;

    // A notebook ends with models still in use.
    nb::set_leak_warnings(false);
    engine.attr("VERSION") = NETWRIGHT_VERSION;
    const nb::object error = nb::module_::import_("netwright.errors").attr("Error");
    nb::register_exception_translator(raiseAsError, error.inc_ref().ptr());

    nb::class_<Job>(engine, "Job")
        .def(
            "__init__", [](Job* job, const std::string& workers) { new (job) Job{.workers = workers}; }, "workers"_a)
        .def("cancel", [](Job& job) { job.source.request_stop(); })
        .def_prop_ro("progress", [](const Job& job) { return job.progress.load(); });
    bindArrays(engine);
    bindLooking(engine);
    bindRunning(engine);
    bindEditing(engine);
    bindFiles(engine);
}
