#pragma once

#include "core/layout/diagram.h"

/// A model as one HTML file that needs nothing else. This is the only header of its folder that others include.
namespace netwright {

struct WebPageRequest {
    std::string title;
    /// The one that it starts with; by default the main graph.
    GraphId graph;
    /// Its focus and the groups that were opened by hand do not count.
    ViewOptions view;
    bool holdsWeights = false;
    /// Otherwise it follows the reader's system.
    bool isDark = false;
};

struct WebPage {
    std::string html;
    /// Of its first drawing, in pixels.
    double height = 0;
};

/// Refuses a model past the limits.
WebPage makeWebPage(const VersionPtr& version, const WebPageRequest& request, Layouter& layouter,
                    const std::stop_token& stop = {});

FilePlan planWebPage(const VersionPtr& version, const WebPageRequest& request, Layouter& layouter, const Path& target,
                     const std::stop_token& stop = {});
bool isNameOfWebPage(const Path& path);

/// The page as one element for a notebook, which keeps its styles and its script to itself.
std::string framed(const WebPage& page);

} // namespace netwright
