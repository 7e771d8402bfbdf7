#pragma once

namespace netwright::os {

/// For a process that makes millions of small objects: backs the start of its heap with huge pages, which spares most
/// page faults. Memory is still only taken as it is used.
void prepareHeap();

} // namespace netwright::os
