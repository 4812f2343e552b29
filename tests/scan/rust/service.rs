//! As tests/programs/mixed.c, in Rust: service CODEC REST_US.

use std::io::{stdin, BufRead, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

const PROCESS_CLOCK: i32 = 2;
const THREAD_CLOCK: i32 = 3;
static SPENT_NS: [AtomicU64; 2] = [AtomicU64::new(0), AtomicU64::new(0)];

extern "C" {
    fn clock_gettime(clock: i32, now: *mut [u64; 2]) -> i32;
}

fn now(clock: i32) -> u64 {
    let mut now = [0; 2];
    unsafe { clock_gettime(clock, &mut now) };
    now[0] * 1_000_000_000 + now[1]
}

#[inline(never)]
fn pack(codec: &str, text: &[u8], packed: &mut Vec<u8>) {
    match codec {
        #[cfg(snap)]
        "snap" => snap::write::FrameEncoder::new(packed).write_all(text).unwrap(),
        _ => flate2::write::GzEncoder::new(packed, Default::default()).write_all(text).unwrap(),
    }
}

#[inline(never)]
fn unpack(codec: &str, packed: &[u8], into: &mut [u8]) {
    match codec {
        #[cfg(snap)]
        "snap" => snap::read::FrameDecoder::new(packed).read_exact(into).unwrap(),
        _ => flate2::bufread::GzDecoder::new(packed).read_exact(into).unwrap(),
    }
}

#[inline(never)]
fn other_work(mut state: u64) {
    for _ in 0..4_000_000 {
        state = unsafe { std::ptr::read_volatile(&state) }.wrapping_mul(6364136223846793005) | 1;
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let rest = Duration::from_micros(arguments[2].parse().unwrap());
    let text: Vec<u8> = (0..14000u64).flat_map(|i| format!("GET /item/{} {}ms\n", i * i % 9973, i * i * i % 97).into_bytes()).collect();
    std::thread::spawn(move || {
        let (mut packed, mut unpacked) = (Vec::new(), text.clone());
        loop {
            packed.clear();
            let start = now(THREAD_CLOCK);
            pack(&arguments[1], &text, &mut packed);
            let middle = now(THREAD_CLOCK);
            unpack(&arguments[1], &packed, &mut unpacked);
            SPENT_NS[0].fetch_add(middle - start, Relaxed);
            SPENT_NS[1].fetch_add(now(THREAD_CLOCK) - middle, Relaxed);
            other_work(start);
            std::thread::sleep(rest);
        }
    });
    let tell = || println!("{} {} {}", SPENT_NS[0].load(Relaxed), SPENT_NS[1].load(Relaxed), now(PROCESS_CLOCK));
    tell();
    stdin().lock().lines().for_each(|_| tell());
}
