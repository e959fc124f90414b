// Input for the compiler benchmark: <regex> instantiates thousands of templates.
#include <map>
#include <regex>
#include <string>

std::map<std::string, int> count_words(const std::string &text) {
    static const std::regex word_pattern("[a-z]+");
    std::map<std::string, int> counts;
    for (std::sregex_iterator it(text.begin(), text.end(), word_pattern), end; it != end; ++it)
        counts[it->str()]++;
    return counts;
}
