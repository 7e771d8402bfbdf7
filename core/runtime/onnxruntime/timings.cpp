#include "core/runtime/onnxruntime/timings.h"

#include <nlohmann/json.hpp>

#include <fstream>

namespace netwright {
namespace {

class TimingReader {
public:
    explicit TimingReader(RunAnswer& answer) : m_answer(answer) {}

    void take(const nlohmann::json& event) {
        constexpr std::string_view suffix = "_kernel_time";
        const std::string name = event.value("name", "");
        if (name == "model_run" && m_answer.timedRuns > 0) {
            m_runsOver++ == 0 ? m_events.clear() : addEvents();
        } else if (name.ends_with(suffix)) {
            const auto [place, isNew] = m_places.emplace(name, m_places.size());
            if (isNew)
                m_answer.timings.push_back({name.substr(0, name.size() - suffix.size()), event["args"]["op_name"]});
            m_events.push_back({place->second, event["ts"], event["dur"]});
        }
    }

    void finish() {
        if (m_answer.timedRuns == 0)
            return addEvents();
        m_answer.timedRuns = std::max(m_runsOver - 1, 0);
        if (m_answer.timedRuns == 0)
            m_answer.timings.clear();
        for (RunAnswer::Timing& timing : m_answer.timings) {
            timing.microseconds /= m_answer.timedRuns;
            timing.outerMicroseconds /= m_answer.timedRuns;
        }
    }

private:
    struct Event {
        std::size_t timing;
        std::int64_t start;
        double duration;
    };

    /// An event is written when it ends, so those inside it come before it, and started no earlier.
    void addEvents() {
        std::vector<Event> outermost;
        for (const Event& event : m_events) {
            m_answer.timings[event.timing].microseconds += event.duration;
            while (!outermost.empty() && outermost.back().start >= event.start)
                outermost.pop_back();
            outermost.push_back(event);
        }
        for (const Event& event : outermost)
            m_answer.timings[event.timing].outerMicroseconds += event.duration;
        m_events.clear();
    }

    RunAnswer& m_answer;
    std::unordered_map<std::string, std::size_t> m_places;
    std::vector<Event> m_events;
    int m_runsOver = 0;
};

} // namespace

void readTimings(const Path& file, RunAnswer& answer) {
    TimingReader reader(answer);
    const auto take = [&](int depth, nlohmann::json::parse_event_t event, const nlohmann::json& parsed) {
        const bool isWhole = depth == 1 && event == nlohmann::json::parse_event_t::object_end;
        if (isWhole)
            reader.take(parsed);
        return !isWhole;
    };
    std::ignore = nlohmann::json::parse(std::ifstream(file), take);
    reader.finish();
}

} // namespace netwright
