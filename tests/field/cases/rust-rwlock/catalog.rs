use std::io::Write;
use std::sync::{mpsc, RwLock};
use std::thread::{sleep, Builder};
use std::time::{Duration, Instant};

static PRICES: RwLock<u64> = RwLock::new(0);

fn repeat(name: &str, pause_ms: u64, mut step: impl FnMut() + Send + 'static) {
    let run = move || loop {
        step();
        sleep(Duration::from_millis(pause_ms));
    };
    Builder::new().name(name.into()).spawn(run).unwrap();
}

#[inline(never)]
fn look_up() {
    let start = Instant::now();
    drop(PRICES.read().unwrap());
    println!("{}", start.elapsed().as_millis());
}

fn main() {
    let mut file = std::fs::File::create("/slow/catalog").unwrap();
    let (changes, inbox) = mpsc::channel();
    for _ in 0..4 {
        repeat("reader", 30, look_up);
    }
    repeat("indexer", 5, move || inbox.recv().unwrap());
    repeat("saver", 40, move || {
        let mut prices = PRICES.write().unwrap();
        *prices += 1;
        writeln!(file, "{prices}").unwrap();
        file.sync_all().unwrap();
        changes.send(()).unwrap();
    });
    sleep(Duration::MAX);
}
