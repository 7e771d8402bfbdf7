#pragma once

#include "core/recipes/history.h"
#include "core/runtime/runtime.h"

namespace netwright {

/// A history that a Python program lends to the window, and gets back with the user's edits. Both ways, it travels as a
/// journal in one folder, which belongs to the program.
class Loan {
public:
    struct Lent {
        std::string name;
        History history;
    };

    explicit Loan(Path folder) : m_folder(std::move(folder)) {}

    /// For the program. It waits for as long as it holds `waiting`, which may be null.
    void lend(const Lent& lent, os::Lock* waiting, const std::stop_token& stop) const;
    bool isTakenUp() const;
    bool isReturned() const;
    History collect(const Runtime& runtime) const;

    /// For the window.
    Lent takeUp(const Runtime& runtime) const;
    /// Not once the program has ended, or has been interrupted.
    bool isAwaited() const;
    void giveBack(const History& history, const std::stop_token& stop) const;

private:
    Path m_folder;
};

} // namespace netwright
