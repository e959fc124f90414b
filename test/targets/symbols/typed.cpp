// Allocations whose types the debug information determines, and some where it does not ("?").
#include <cstdlib>
#include <list>
#include <memory>
#include <vector>

#define NOINLINE __attribute__((noinline))
#define EXPECT_TYPE(type) setenv("EXPECTED_TYPE", type, 1)

void *volatile sink;

NOINLINE void store_block_in_sink(void *block) {
    sink = block;
}

namespace shapes {
struct Shape {
    NOINLINE Shape() {
        store_block_in_sink(this);
    }
    virtual ~Shape() {
        store_block_in_sink(this);
    }
    long id;
};

// Has the same size as its base class, so that only the constructor distinguishes them.
struct Dot : Shape {
    NOINLINE Dot() {
        store_block_in_sink(this);
    }
};

struct Circle : Shape {
    Circle(double size) : radius(size) {
        store_block_in_sink(this);
    }
    double radius;
};
} // namespace shapes

struct Base {
    long base_member;
};

struct Derived : Base {
    long derived_member;
};

int main(int argc, char **) {
    EXPECT_TYPE("shapes::Dot");
    shapes::Shape *dot = new shapes::Dot;
    store_block_in_sink(dot);
    EXPECT_TYPE("shapes::Circle");
    shapes::Shape *circle = new shapes::Circle(argc);
    store_block_in_sink(circle);
    EXPECT_TYPE("Derived");
    Derived *derived_object = new Derived;
    store_block_in_sink(derived_object);
    EXPECT_TYPE("?");
    Base *base_pointer = new Derived;
    store_block_in_sink(base_pointer);
    EXPECT_TYPE("int");
    int *numbers = new int[argc + 4];
    store_block_in_sink(numbers);
    EXPECT_TYPE("shapes::Dot");
    shapes::Dot *dots = new shapes::Dot[argc + 1];
    store_block_in_sink(dots);
    EXPECT_TYPE("Base");
    std::vector<Base> base_vector(argc);
    store_block_in_sink(base_vector.data());
    std::list<int> list;
    EXPECT_TYPE("std::_List_node<int>");
    list.push_back(argc);
    store_block_in_sink(&list);
    EXPECT_TYPE("shapes::Dot");
    auto unique_dot = std::make_unique<shapes::Dot>();
    store_block_in_sink(unique_dot.get());
    store_block_in_sink(derived_object);
    store_block_in_sink(base_pointer);
    store_block_in_sink(numbers);
    store_block_in_sink(dots);
}
