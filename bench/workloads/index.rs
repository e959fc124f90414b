// Builds an index of strings.
use std::collections::BTreeMap;

fn main() {
    let mut total = 0;
    for round in 0..20 {
        let mut index: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for i in 0..40_000 {
            let key = format!("key-{}", (i * 7919 + round) % 9973);
            index.entry(key).or_default().push(i.to_string());
        }
        total += index.values().map(Vec::len).sum::<usize>();
    }
    println!("{}", total);
}
