#pragma once

#include "core/analysis/analysis.h"

namespace netwright {

/// A model at one moment, with its analysis. It never changes, so any thread may read it.
struct Version {
    Model model;
    Analysis analysis;
};

using VersionPtr = std::shared_ptr<const Version>;

inline VersionPtr makeVersion(Model model, const std::stop_token& stop = {}) {
    Analysis analysis = analyze(model, stop);
    return std::make_shared<const Version>(std::move(model), std::move(analysis));
}

} // namespace netwright
