#pragma once

#include "core/base/text.h"

namespace netwright {

/// Text that stays text in HTML and SVG, in an element or between double quotes.
inline std::string escapedForMarkup(std::string plain) {
    for (const auto& [sign, entity] :
         {std::pair("&", "&amp;"), std::pair("<", "&lt;"), std::pair(">", "&gt;"), std::pair("\"", "&quot;")})
        plain = replaced(std::move(plain), sign, entity);
    return plain;
}

} // namespace netwright
