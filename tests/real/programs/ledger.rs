//! Threads that sort entries, and send them over a channel to one that books them.
use std::collections::BTreeMap;
use std::sync::mpsc::sync_channel;
use std::time::{Duration, Instant};

fn main() {
    let seconds = std::env::args().nth(1).unwrap().parse().unwrap();
    let end = Instant::now() + Duration::from_secs(seconds);
    let (sender, receiver) = sync_channel(2);
    for _ in 0..3 {
        let sender = sender.clone();
        std::thread::spawn(move || {
            while Instant::now() < end {
                let mut entries: Vec<_> = (0..300).map(|n| format!("{}", n * 7919 % 977)).collect();
                entries.sort();
                sender.send(entries).unwrap();
            }
        });
    }
    drop(sender);
    let mut book = BTreeMap::new();
    for entry in receiver.iter().flatten() {
        *book.entry(entry).or_insert(0u64) += 1;
    }
    println!("{}", book.len());
}
