#include "core/recipes/loan.h"

#include "core/recipes/journal.h"
#include "core/recipes/recovery.h"

namespace netwright {
namespace {

constexpr const char* lentFolder = "lent";
constexpr const char* returnedFolder = "returned";
constexpr const char* takenUpFile = "taken-up";
constexpr const char* waitingFile = "waiting";

void send(const History& history, const std::string& name, const Path& folder, const std::stop_token& stop) {
    std::filesystem::create_directory(folder);
    // Digests that one write does not get to are left out, and those versions are then not compared.
    Journal(folder).write(history, {.name = name}, {}, stop);
}

/// Refuses what is not the model that was sent.
Recovery receive(const Path& folder, const Runtime& runtime) {
    Recovery recovery = recoverJournal(folder, runtime);
    if (!recovery.replay.shortfall.empty())
        throw Refusal(recovery.replay.shortfall);
    if (!recovery.isExact)
        throw Refusal(joined(recovery.caveats, " "));
    return recovery;
}

} // namespace

void Loan::lend(const Lent& lent, os::Lock* waiting, const std::stop_token& stop) const {
    send(lent.history, lent.name, m_folder / lentFolder, stop);
    if (waiting && !waiting->takeFile(m_folder / waitingFile))
        refuse("No lock can be taken in '{}'. Set TMPDIR to a folder on a local disk.", m_folder.string());
}

bool Loan::isTakenUp() const {
    return isTaken(m_folder / takenUpFile);
}

bool Loan::isReturned() const {
    return holdsJournal(m_folder / returnedFolder);
}

History Loan::collect(const Runtime& runtime) const {
    return receive(m_folder / returnedFolder, runtime).replay.history;
}

Loan::Lent Loan::takeUp(const Runtime& runtime) const {
    Recovery recovery = receive(m_folder / lentFolder, runtime);
    writeFiles(planFile(m_folder / takenUpFile, contentFrom(std::string())));
    return {std::move(recovery.label.name), std::move(recovery.replay.history)};
}

bool Loan::isAwaited() const {
    return isTaken(m_folder / waitingFile) && !os::Lock().takeFile(m_folder / waitingFile);
}

void Loan::giveBack(const History& history, const std::stop_token& stop) const {
    send(history, "", m_folder / returnedFolder, stop);
}

} // namespace netwright
