#pragma once

#include "core/graph/address.h"
#include "core/runtime/inputs.h"
#include "core/workers/run_worker.h"
#include "python/engine/casters.h"

#include "core/analysis/version.h"
#include <atomic>

/// netwright._engine, which the package's classes are written on. Elements pass as ids, and findings as JSON.
namespace netwright::python {

namespace nb = nanobind;

/// For every call that may take long. The package makes those on a thread of their own, so that Ctrl+C is heard.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// What the waiting thread shares with such a call.
struct Job {
    std::stop_source source;
    std::atomic<double> progress = 0;
    /// The folder of netwright-run and netwright-layout.
    Path workers;

    std::stop_token stop() const { return source.get_token(); }
    RunWorker makeWorker(RunOptions options = {});
};

/// A version as Python holds it.
class Snapshot {
public:
    explicit Snapshot(VersionPtr version) : m_version(std::move(version)), m_addresses(m_version->model) {}

    const VersionPtr& version() const { return m_version; }
    const Model& model() const { return m_version->model; }
    /// It keeps an index, so it is used only under the GIL.
    Addresses& addresses() { return m_addresses; }

private:
    VersionPtr m_version;
    Addresses m_addresses;
};

/// A tensor in memory, of a type that NumPy has.
struct Array {
    TensorPtr tensor;
    /// Nothing else holds its bytes, so NumPy may change them.
    bool isOwn = false;
};

/// Reads and widens it if need be. Pass the only pointer to it, if you can.
Array arrayOf(TensorPtr tensor);
/// The same for every tensor in it.
Datum inMemory(Datum datum);

/// What a call that runs a model was told.
struct RunSettings {
    InputPlan inputs;
    RunOptions options;
};

template <class Tag>
Json jsonOf(Id<Tag> id) {
    return id ? Json(id.index) : Json();
}

template <class Tag>
Json jsonOf(const std::vector<Id<Tag>>& ids) {
    Json list = Json::array();
    for (const Id<Tag> id : ids)
        list.push_back(jsonOf(id));
    return list;
}

void bindArrays(nb::module_& engine);
void bindLooking(nb::module_& engine);
void bindEditing(nb::module_& engine);
void bindRunning(nb::module_& engine);
void bindFiles(nb::module_& engine);

} // namespace netwright::python
