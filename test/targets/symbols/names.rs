// An inlined method and an out-of-line function, for the symbols tests.
mod storage {
    pub struct Buffer(pub usize);

    impl Buffer {
        #[inline(always)]
        pub fn get_length(&self) -> usize {
            unsafe { std::ptr::read_volatile(&self.0) }
        }
    }

    #[inline(never)]
    pub fn compute_capacity(buffer: &Buffer) -> usize {
        buffer.get_length() + 1
    }
}

fn main() {
    std::process::exit(storage::compute_capacity(&storage::Buffer(std::env::args().count())) as i32);
}
