#include "app/command.h"
#include "app/output.h"

#include <new>

int main(int argc, char** argv) {
    try {
        return netwright::runCommandLine(argc, argv);
    } catch (const std::bad_alloc&) {
        netwright::printError("There is not enough memory.");
    } catch (const std::exception& error) {
        netwright::printError(error.what());
    }
    return netwright::Refused;
}
