// Allocates only through the standard library's containers.
fn main() {
    let mut numbers = Vec::new();
    for number in 0..100_000u64 {
        numbers.push(number);
    }
    println!("{}", numbers.len());
}
