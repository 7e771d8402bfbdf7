#include "core/formats/zip_archive.h"

#include "core/base/error.h"

#include <zip.h>

#include <cstring>
#include <mutex>

namespace netwright {
namespace {

/// libzip reads the archive through a Blob, and keeps its place in the entry that was read last.
class Unzipper {
public:
    explicit Unzipper(Blob bytes) : m_bytes(std::move(bytes)) {
        zip_error_t error;
        zip_error_init(&error);
        zip_source_t* source = zip_source_function_create(serve, this, &error);
        m_archive.reset(source ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr);
        const std::string message = zip_error_code_zip(&error) == ZIP_ER_NOZIP ? "It is truncated, or no zip archive"
                                                                               : zip_error_strerror(&error);
        zip_error_fini(&error);
        if (m_archive)
            return;
        zip_source_free(source);
        refuse("{}.", message);
    }

    zip_t* archive() const { return m_archive.get(); }

    std::string read(const zip_stat_t& entry, std::int64_t start, std::int64_t length) {
        const std::scoped_lock lock(m_mutex);
        if (!m_open || m_openIndex != entry.index || m_unpacked > start) {
            m_open.reset(zip_fopen_index(archive(), m_openIndex = entry.index, 0));
            m_unpacked = 0;
        }
        if (!m_open)
            refuse("{}.", zip_strerror(archive()));
        if (m_unpacked < start && zip_file_is_seekable(m_open.get()) == 1 &&
            zip_fseek(m_open.get(), start, SEEK_SET) == 0)
            m_unpacked = start;
        while (m_unpacked < start)
            take(std::min<std::int64_t>(start - m_unpacked, 1 << 20));
        std::string bytes = take(length);
        // The checksum is tested at the end.
        if (char more = 0; std::cmp_equal(m_unpacked, entry.size) && zip_fread(m_open.get(), &more, 1) != 0)
            fail();
        return bytes;
    }

private:
    [[noreturn]] void fail() {
        m_open.reset();
        throw Refusal(m_fault.empty() ? "Its data is damaged." : m_fault);
    }

    std::string take(std::int64_t length) {
        std::string bytes(length, '\0');
        if (length > 0 && zip_fread(m_open.get(), bytes.data(), length) != length)
            fail();
        m_unpacked += length;
        return bytes;
    }

    static zip_int64_t serve(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
        auto& self = *static_cast<Unzipper*>(state);
        try {
            return self.answer(data, length, command);
        } catch (const std::exception& error) {
            self.m_fault = error.what();
            zip_error_set(&self.m_error, ZIP_ER_READ, 0);
            return -1;
        }
    }

    zip_int64_t answer(void* data, zip_uint64_t length, zip_source_cmd_t command) {
        switch (command) {
        case ZIP_SOURCE_OPEN: return m_position = 0;
        case ZIP_SOURCE_READ: {
            const std::string bytes =
                m_bytes.read(m_position, std::min(static_cast<std::int64_t>(length), m_bytes.size() - m_position));
            std::ranges::copy(bytes, static_cast<char*>(data));
            m_position += std::ssize(bytes);
            return std::ssize(bytes);
        }
        case ZIP_SOURCE_SEEK: {
            const zip_int64_t position =
                zip_source_seek_compute_offset(m_position, m_bytes.size(), data, length, &m_error);
            m_position = position < 0 ? m_position : position;
            return position < 0 ? -1 : 0;
        }
        case ZIP_SOURCE_TELL: return m_position;
        case ZIP_SOURCE_STAT: {
            auto* status = static_cast<zip_stat_t*>(data);
            zip_stat_init(status);
            status->size = m_bytes.size();
            status->valid = ZIP_STAT_SIZE;
            return sizeof(zip_stat_t);
        }
        case ZIP_SOURCE_ERROR: return zip_error_to_data(&m_error, data, length);
        case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
        default: return 0;
        }
    }

    Blob m_bytes;
    std::int64_t m_position = 0;
    zip_error_t m_error{};
    std::string m_fault;
    std::unique_ptr<zip_t, decltype(&zip_discard)> m_archive{nullptr, zip_discard};

    std::mutex m_mutex;
    std::unique_ptr<zip_file_t, decltype(&zip_fclose)> m_open{nullptr, zip_fclose};
    zip_uint64_t m_openIndex = 0;
    std::int64_t m_unpacked = 0;
};

} // namespace

ZipArchive::ZipArchive(Blob archive) {
    // Deflate packs no better than about a thousand to one.
    const auto largest = static_cast<zip_uint64_t>(archive.size()) * 1100;
    const auto unzipper = std::make_shared<Unzipper>(std::move(archive));
    for (zip_int64_t index = 0; index < zip_get_num_entries(unzipper->archive(), 0); ++index) {
        zip_stat_t entry;
        if (zip_stat_index(unzipper->archive(), index, 0, &entry) != 0)
            refuse("{}.", zip_strerror(unzipper->archive()));
        if (entry.size > largest)
            refuse("Its data is damaged: '{}' cannot be as large as it says.", entry.name);
        m_positions[entry.name] = m_entries.size();
        m_entries.emplace_back(
            entry.name, Blob(static_cast<std::int64_t>(entry.size), std::bind_front(&Unzipper::read, unzipper, entry)));
    }
}

const Blob* ZipArchive::find(const std::string& name) const {
    const auto found = m_positions.find(name);
    return found == m_positions.end() ? nullptr : &m_entries[found->second].second;
}

const Blob& ZipArchive::at(const std::string& name) const {
    if (const Blob* entry = find(name))
        return *entry;
    refuse("The archive has no '{}'.", name);
}

std::optional<std::string_view> firstNameInZip(std::string_view start) {
    constexpr std::size_t placeOfLength = 26;
    constexpr std::size_t placeOfName = 30;
    if (!start.starts_with("PK\x03\x04") || start.size() < placeOfName)
        return std::nullopt;
    std::uint16_t length = 0;
    std::memcpy(&length, start.data() + placeOfLength, sizeof length);
    return start.substr(placeOfName, length);
}

std::string unpacked(const Blob& entry) {
    std::string bytes;
    entry.stream([&](std::string_view block) { bytes += block; });
    return bytes;
}

} // namespace netwright
