// One compilation unit, with several megabytes of debug information. A large program is linked from
// copies of its object file, each with a different number in the namespace's name.
#include <map>
#include <memory>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

namespace unit000 {

template <typename T> struct Pool : std::allocator<T> {
    Pool() = default;
    template <typename U> Pool(const Pool<U> &) {}
    template <typename U> struct rebind {
        using other = Pool<U>;
    };
};

// A distinct traits type makes each unit instantiate its own copy of the <regex> templates.
struct Traits : std::regex_traits<char> {};

struct Entry {
    std::string word;
    std::vector<int, Pool<int>> indices;
};

int index_words() {
    std::basic_regex<char, Traits> pattern("([a-z]+)-([0-9]{1,4})");
    std::map<std::string, std::shared_ptr<Entry>> entries;
    for (int i = 0; i < 2000; i++) {
        std::string text = "a-longer-word-" + std::to_string(i % 500);
        std::smatch match;
        if (!std::regex_search(text, match, pattern))
            continue;
        auto &entry = entries[match[2]];
        if (!entry)
            entry = std::make_shared<Entry>(Entry{text, {}});
        entry->indices.push_back(i);
    }
    return static_cast<int>(entries.size());
}

int word_count = index_words();

} // namespace unit000
