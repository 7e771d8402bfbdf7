#include "app/command.h"
namespace netwright {
int runWindow(std::string, const std::vector<std::string>&) {
    return 2;
}
} // namespace netwright
