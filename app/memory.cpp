#include "app/memory.h"

#include <cstdint>
#include <vector>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace netwright {

void prepareHeap() {
    constexpr int room = 256 << 20;
    ::mallopt(M_TRIM_THRESHOLD, room);
    ::mallopt(M_MMAP_THRESHOLD, room / 8);
    ::mallopt(M_TOP_PAD, room);
    const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
    auto* const before = static_cast<char*>(::sbrk(0));
    // More than the heap has spare, so that it grows.
    const volatile std::vector<char> filler(1 << 19);
    char* const start = before - reinterpret_cast<std::uintptr_t>(before) % page;
    ::madvise(start, static_cast<char*>(::sbrk(0)) - start, MADV_HUGEPAGE);
    ::mallopt(M_TOP_PAD, 1 << 17);
}

void leaveToTheSystem(std::shared_ptr<const void> large) {
    static auto& kept = *new std::vector<std::shared_ptr<const void>>;
    kept.push_back(std::move(large));
}

} // namespace netwright
