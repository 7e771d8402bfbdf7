#include "core/formats/npz.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/numbers.h"
#include "core/formats/npy.h"

#include <zip.h>

#include <deque>

namespace netwright {
namespace {

constexpr std::string_view suffix = ".npy";

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive openArchive(const Path& path) {
    int code = 0;
    Archive archive(zip_open(path.string().c_str(), ZIP_RDONLY, &code), zip_discard);
    if (!archive) {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        const std::string message =
            code == ZIP_ER_NOZIP ? "It is truncated, or not an .npz file" : zip_error_strerror(&error);
        zip_error_fini(&error);
        refuse("{}.", message);
    }
    return archive;
}

std::string unpack(zip_t* archive, const zip_stat_t& entry) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, entry.index, 0), zip_fclose);
    if (!file)
        refuse("{}.", zip_strerror(archive));
    // Memory is taken as the data comes, since a small file can state any size. The checksum is tested at the end.
    std::string bytes;
    std::string block(1 << 16, '\0');
    while (const zip_int64_t count = zip_fread(file.get(), block.data(), block.size())) {
        if (count < 0 || bytes.size() + count > entry.size)
            refuse("Its data is damaged.");
        bytes.append(block, 0, count);
    }
    return bytes;
}

} // namespace

NamedTensors readNpz(const Path& path) {
    std::string reading;
    try {
        const Archive archive = openArchive(path);
        std::vector<zip_stat_t> entries(zip_get_num_entries(archive.get(), 0));
        std::int64_t total = 0;
        for (zip_uint64_t index = 0; index < entries.size(); ++index) {
            if (zip_stat_index(archive.get(), index, 0, &entries[index]) != 0)
                refuse("{}.", zip_strerror(archive.get()));
            total = cappedSum(total, static_cast<std::int64_t>(std::min<zip_uint64_t>(entries[index].size, INT64_MAX)));
        }
        if (total > limits::npzBytes)
            refuse("It unpacks to {}, and the limit is {}.", humanBytes(total), humanBytes(limits::npzBytes));
        NamedTensors arrays;
        for (const zip_stat_t& entry : entries) {
            const std::string name = entry.name;
            reading = text("'{}' in ", name);
            arrays.emplace_back(name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name,
                                parseNpy(unpack(archive.get(), entry)));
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
