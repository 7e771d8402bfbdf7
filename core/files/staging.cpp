#include "core/files/staging.h"

#include <cerrno>

namespace netwright {

std::vector<const PlannedFile*> filesOf(const FilePlan& plan) {
    std::vector files{&plan.named};
    for (const PlannedFile& companion : plan.companions)
        files.push_back(&companion);
    return files;
}

Staging::Staging(const FilePlan& plan, const WriteOptions& options)
    : m_plan(plan), m_options(options), m_readers(plan.sources), m_scratch(entryOf(plan.named.path).parent_path()),
      m_files(m_scratch.path() / "new") {
    for (const PlannedFile* file : filesOf(plan)) {
        const Path staged = m_files / nameOf(*file);
        std::filesystem::create_directories(staged.parent_path());
        write(file->content, staged);
        grantAccess(*file, staged);
    }
    for (std::size_t index = 0; index < plan.cacheLinks.size(); ++index) {
        const Path cached = std::filesystem::canonical(plan.cacheLinks[index]);
        std::error_code error;
        std::filesystem::create_hard_link(cached, standInFor(index), error);
        if (error) {
            write(contentOfFile(std::make_shared<const SourceFile>(cached)), standInFor(index));
            copyAccess(cached, standInFor(index));
        }
    }
    if (plan.check)
        plan.check(m_files / nameOf(plan.named));
    if (plan.namedWithCompanionAt && !plan.companions.empty() && isTaken(plan.companions.front().path)) {
        const Path& usual = plan.companions.front().path;
        m_detour = {firstFree([&](int number) {
                        return Path(usual).replace_extension(text(".{}{}", number + 1, usual.extension().string()));
                    }),
                    m_scratch.path() / "detour"};
        write(plan.namedWithCompanionAt(m_detour->companion), m_detour->named);
        grantAccess(plan.named, m_detour->named);
    }
}

Path Staging::nameOf(const PlannedFile& file) const {
    const Path folder = m_plan.named.path.parent_path();
    return folder.empty() ? file.path : file.path.lexically_relative(folder);
}

void Staging::write(const Content& content, const Path& staged) const {
    const auto fail = [&] {
        throw std::filesystem::filesystem_error("A write failed", staged, {errno, std::generic_category()});
    };
    const auto close = [](std::FILE* stream) { std::fclose(stream); };
    std::unique_ptr<std::FILE, decltype(close)> stream(os::createFile(staged));
    if (!stream)
        fail();
    content([&](std::string_view block) {
        stopIfAsked(m_options.stop);
        if (!block.empty() && std::fwrite(block.data(), 1, block.size(), stream.get()) != block.size())
            fail();
    });
    if (!os::flushToDisk(stream.get()) || std::fclose(stream.release()) != 0)
        fail();
}

void Staging::grantAccess(const PlannedFile& file, const Path& staged) const {
    const bool replaces = os::statusOf(file.path).has_value();
    // Whoever could read the earlier model must be able to read a companion that it gains.
    const Path& earlier = replaces ? file.path : m_plan.named.path;
    const bool hasEarlier = os::statusOf(earlier).has_value();
    if (hasEarlier && !copyAccess(earlier, staged) && replaces && !m_options.overrules)
        throw Objection(
            text("'{}' would lose its owner or group, which you may not give to a new file.", file.path.string()));
    if (!replaces || m_plan.ownFiles.empty())
        m_readers.confine(staged, !hasEarlier);
}

} // namespace netwright
