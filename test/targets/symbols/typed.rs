// Containers whose element types the debug information determines.

/// Prevents the compiler from eliminating `value`.
fn black_box<T>(value: T) -> T {
    let copy = unsafe { std::ptr::read_volatile(&value) };
    std::mem::forget(value);
    copy
}

extern "C" {
    fn setenv(name: *const u8, value: *const u8, replace: i32) -> i32;
}

fn expect_type(name: &str) {
    unsafe { setenv("EXPECTED_TYPE\0".as_ptr(), name.as_ptr(), 1) };
}

struct Point(u64, u64);

fn main() {
    expect_type("typed::Point\0");
    let point = black_box(Box::new(Point(1, 2)));
    expect_type("(u8, u32)\0");
    black_box(Vec::<(u8, u32)>::with_capacity(9));
    let (mut integers, mut floats) = (Vec::new(), Vec::new());
    expect_type("u64\0");
    black_box(&mut integers).push(point.0 + point.1);
    expect_type("f64\0");
    black_box(&mut floats).push(0.5f64);
}
