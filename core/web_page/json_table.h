#pragma once

#include "core/formats/json_file.h"

#include <unordered_map>

namespace netwright {

/// A name in a file may be any bytes, and JSON has no way to spell those that are not UTF-8.
inline std::string dumpedLeniently(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// A list that holds each item once. Most of what a page says of one layer, it says of all.
class JsonTable {
public:
    std::size_t positionOf(Json item) {
        const auto [found, isNew] = m_positions.try_emplace(dumpedLeniently(item), m_items.size());
        if (isNew)
            m_items.push_back(std::move(item));
        return found->second;
    }
    Json take() { return std::move(m_items); }

private:
    Json m_items = Json::array();
    std::unordered_map<std::string, std::size_t> m_positions;
};

} // namespace netwright
