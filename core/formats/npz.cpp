#include "core/formats/npz.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/numbers.h"
#include "core/formats/npy.h"
#include "core/formats/zip_archive.h"

#include <zip.h>

#include <deque>

namespace netwright {
namespace {

constexpr std::string_view suffix = ".npy";

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

} // namespace

NamedTensors readNpz(const Path& path) {
    std::string reading;
    try {
        const ZipArchive archive{Blob(std::make_shared<const SourceFile>(path))};
        std::int64_t total = 0;
        for (const auto& [name, entry] : archive.entries())
            total = cappedSum(total, entry.size());
        if (total > limits::npzBytes)
            refuse("It unpacks to {}, and the limit is {}.", humanBytes(total), humanBytes(limits::npzBytes));
        NamedTensors arrays;
        for (const auto& [name, entry] : archive.entries()) {
            reading = text("'{}' in ", name);
            arrays.emplace_back(name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name,
                                parseNpy(unpacked(entry)));
        }
        return arrays;
    } catch (const Refusal& refusal) {
        refuse("{}'{}' cannot be read. {}", reading, path.string(), refusal.what());
    }
}

std::string npzBytes(const NamedTensors& arrays) {
    // libzip would write nothing at all.
    if (arrays.empty())
        refuse("There is no array to write.");
    const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> memory(
        zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    // It reads these on closing.
    std::deque<std::string> contents;
    Archive archive(zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr), zip_discard);
    if (!archive)
        throw std::bad_alloc();
    zip_source_keep(memory.get());
    for (const auto& [name, tensor] : arrays) {
        const std::string& bytes = contents.emplace_back(npyBytes(tensor));
        zip_source_t* source = zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0);
        const zip_int64_t index = zip_file_add(archive.get(), (name + std::string(suffix)).c_str(), source, 0);
        if (index < 0)
            zip_source_free(source);
        if (index < 0 || zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) != 0)
            refuse("The array '{}' cannot be written: {}.", name, zip_strerror(archive.get()));
    }
    if (zip_close(archive.get()) != 0)
        refuse("{}.", zip_strerror(archive.get()));
    std::ignore = archive.release();
    zip_stat_t written{};
    if (zip_source_stat(memory.get(), &written) != 0 || zip_source_open(memory.get()) != 0)
        throw std::bad_alloc();
    contents.clear();
    std::string bytes(written.size, '\0');
    zip_source_read(memory.get(), bytes.data(), bytes.size());
    return bytes;
}

} // namespace netwright
