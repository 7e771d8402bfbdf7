#pragma once

#include "core/formats/json_file.h"
#include "core/layout/diagram.h"

namespace netwright {

/// A browser cannot lay a graph out. So each closed group, subgraph and function is drawn beforehand, as a view of its
/// own.
struct PageViews {
    /// `views`, `pictures` and `viewOfGraph`, as resources/web_page/page.js reads them.
    Json data;
    std::string firstSvg;
    double firstHeight = 0;
};

PageViews drawViews(const VersionPtr& version, GraphId first, const ViewOptions& options, Layouter& layouter,
                    const std::stop_token& stop);

} // namespace netwright
