#pragma once

#include <QGuiApplication>

#include <array>
#include <memory>

namespace netwright {

/// Qt for a command that draws with no display. Only text needs fonts, and with them a GUI application, which is slow
/// to start.
class Offscreen {
public:
    Offscreen(std::string program, bool withFonts) : m_program(std::move(program)), m_arguments{m_program.data()} {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        m_application = withFonts ? std::make_unique<QGuiApplication>(m_count, m_arguments.data())
                                  : std::make_unique<QCoreApplication>(m_count, m_arguments.data());
    }

private:
    std::string m_program;
    int m_count = 1;
    std::array<char*, 2> m_arguments;
    std::unique_ptr<QCoreApplication> m_application;
};

} // namespace netwright
