// App::handle_request and the Storage::store_record that it calls both allocate through a logger's
// std::string.
#include <memory>
#include <string>
#include <vector>

struct Logger {
    static void log_message(size_t length) {
        last_message = std::string(length, 'x');
    }
    static std::string last_message;
};
std::string Logger::last_message;

struct Row {
    long cells[5];
};

struct Shape {
    virtual ~Shape() = default;
    long id = 0;
};

struct Storage {
    void store_record() {
        Logger::log_message(299);
    }
};

struct App {
    void handle_request() {
        Logger::log_message(99);
        storage.store_record();
    }
    Storage storage;
};

namespace model {
std::vector<Row> rows;
std::unique_ptr<Shape> shape;

void build_model() {
    rows.resize(25);
    shape = std::make_unique<Shape>();
}
} // namespace model

int main() {
    App app;
    for (int i = 0; i < 10; i++)
        app.handle_request();
    model::build_model();
    return 0;
}
