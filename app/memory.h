#pragma once

#include <memory>

/// For a command that makes millions of small objects, and then ends.
namespace netwright {

/// Backs the start of the heap with huge pages, which spares most page faults. Memory is still only taken as it is
/// used.
void prepareHeap();

/// Keeps something large to the end of the process, which frees it far sooner than its destructor would.
void leaveToTheSystem(std::shared_ptr<const void> large);

} // namespace netwright
