#include "core/layout/metrics.h"

#include <array>
#include <vector>

namespace netwright::metrics {
namespace {

constexpr bool startsCharacter(char byte) {
    return (byte & 0xc0) != 0x80;
}

/// In ems, after DejaVu Sans, the widest of the common interface fonts.
constexpr double widthOf(char byte) {
    constexpr std::string_view narrow = " !'(),./:;I[]fijlrt|-";
    if (static_cast<unsigned char>(byte) >= 0x80)
        return !startsCharacter(byte) ? 0 : static_cast<unsigned char>(byte) >= 0xe0 ? 1.0 : 0.84;
    if (byte == 'm' || byte == 'w' || byte == 'M' || byte == 'W' || byte == '+' || byte == '=')
        return 0.9;
    return narrow.contains(byte) ? 0.37 : byte >= 'A' && byte <= 'Z' ? 0.72 : 0.635;
}

constexpr auto widths = [] {
    std::array<double, 256> byByte{};
    for (std::size_t byte = 0; byte < byByte.size(); ++byte)
        byByte[byte] = widthOf(static_cast<char>(byte));
    return byByte;
}();

} // namespace

double textWidth(std::string_view utf8, int fontPixels, bool bold) {
    double ems = 0;
    for (const char byte : utf8)
        ems += widths[static_cast<unsigned char>(byte)];
    return ems * fontPixels * (bold ? 1.14 : 1);
}

std::string shortened(std::string_view utf8, std::size_t most) {
    const std::size_t tail = most / 2;
    if (utf8.size() <= most)
        return std::string(utf8);
    std::vector<std::size_t> starts;
    for (std::size_t at = 0; at < utf8.size(); ++at)
        if (startsCharacter(utf8[at]))
            starts.push_back(at);
    if (starts.size() <= most)
        return std::string(utf8);
    starts.push_back(utf8.size());
    return std::string(utf8.substr(0, starts[most - tail - 1])) + "…" +
           std::string(utf8.substr(starts[starts.size() - 1 - tail]));
}

std::string clipped(std::string_view utf8, std::size_t most) {
    std::size_t characters = 0;
    for (std::size_t at = 0; at < utf8.size(); ++at)
        if (utf8[at] == '\n' || (startsCharacter(utf8[at]) && ++characters > most))
            return std::string(utf8.substr(0, at)) + "…";
    return std::string(utf8);
}

} // namespace netwright::metrics
