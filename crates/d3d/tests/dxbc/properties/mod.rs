//! What is written is read back the same, for each format.

mod effects;
mod sm1;
mod sm4;

use ferrofx_base::Name;
use ferrofx_d3d::Coded;
use ferrofx_d3d::sm4::Mask;
use proptest::collection::vec;
use proptest::prelude::*;

fn config() -> ProptestConfig {
    ProptestConfig { failure_persistence: None, ..ProptestConfig::default() }
}

/// Random choices, taken from words that the test can shrink.
struct Dice(std::vec::IntoIter<u32>);

fn dice() -> impl Strategy<Value = Vec<u32>> {
    vec(any::<u32>(), 0..600)
}

impl Dice {
    fn word(&mut self) -> u32 {
        self.0.next().unwrap_or(0)
    }

    fn below(&mut self, end: usize) -> u32 {
        self.word() % end as u32
    }

    fn half(&mut self) -> u16 {
        self.word() as u16
    }

    fn flip(&mut self) -> bool {
        self.below(2) == 1
    }

    fn pick<T: Coded>(&mut self) -> T {
        T::ALL[self.below(T::ALL.len()) as usize]
    }

    fn mask(&mut self) -> Mask {
        Mask::from_bits_truncate(1 + self.below(15) as u8)
    }

    /// Few enough that they repeat, and so are shared.
    fn name(&mut self) -> Name {
        "name_of_odd_length"[..1 + self.below(6) as usize].into()
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Dice) -> T) -> Option<T> {
        self.flip().then(|| make(self))
    }

    fn many<T>(&mut self, count: u32, mut make: impl FnMut(&mut Dice) -> T) -> Vec<T> {
        (0..count).map(|_| make(self)).collect()
    }

    fn some<T>(&mut self, make: impl FnMut(&mut Dice) -> T) -> Vec<T> {
        let count = self.below(5);
        self.many(count, make)
    }
}

fn written(write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes);
    bytes
}
