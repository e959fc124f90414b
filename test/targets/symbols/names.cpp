// Functions that are both inlined and out of line, under every kind of C++ name.
#include <map>
#include <string>
#include <vector>

#define INLINED inline __attribute__((always_inline, used))
#define NOINLINE __attribute__((noinline))

volatile long sink;

namespace {
INLINED void store_value(unsigned long value) {
    sink = value;
}
} // namespace

namespace ns {
static inline __attribute__((always_inline)) void store_inlined_value(int value) {
    sink = value;
}

template <typename T> static INLINED void store_doubled_value(T value) {
    sink = *value * 2;
}

struct App {
    NOINLINE App() {
        sink = 1;
    }
    INLINED void handle_event(int value) {
        sink = value + 1;
    }
    NOINLINE void handle_event(const std::string &text) {
        sink = text.size();
    }
    NOINLINE std::string get_title() const {
        return std::string(sink, 'x');
    }
    NOINLINE bool operator<(const App &) const {
        return sink;
    }
};
} // namespace ns

int main(int argc, char **argv) {
    ns::App app;
    app.handle_event(argc);
    app.handle_event(app.get_title());
    store_value(argc);
    ns::store_inlined_value(argc);
    ns::store_doubled_value<const char *>(argv[0]);
    auto double_value = [](int value) NOINLINE { sink = value * 2; };
    double_value(argc);
    std::vector<int> numbers;
    std::map<int, std::string> arguments_by_index;
    for (int i = 0; i < argc; i++) {
        numbers.push_back(i);
        arguments_by_index[i] = argv[i];
    }
    return app < app;
}
