//! A world for the interpreter in which every input and resource follows from a seed.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use ferrofx::layout::ClassLinkage;
use ferrofx_ir::interpret::{BoundRegister, Request, Word, World};
use ferrofx_ir::{Builtin, Op};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

#[derive(Clone, Default)]
pub struct Seeded {
    pub seed: u64,
    pub thread_group: [u32; 3],
    /// Only so many threads of a group run.
    pub most_threads: Option<u32>,
    /// The words of buffers that hold integers, which must be small to bound a loop. For a
    /// structured buffer, those of its first element.
    pub integers: FxHashSet<(BoundRegister, u32)>,
    /// The words in one element of each structured buffer.
    pub strides: FxHashMap<BoundRegister, u32>,
    /// DXIL's loads have types, so there a word is a float if the first load of it says so.
    pub first_loads: Option<Rc<RefCell<FxHashMap<Word, bool>>>>,
    pub has_register_sets: bool,
    pub linkage: Option<ClassLinkage>,
    /// Whether no integer is 0.
    pub avoids_zero: bool,
    /// Every float moves by up to this part of itself, to show which results are ill-conditioned.
    pub noise: f32,
}

impl Seeded {
    fn random(&self, key: impl Hash) -> fastrand::Rng {
        fastrand::Rng::with_seed(FxBuildHasher.hash_one((self.seed, key)))
    }

    /// Mostly positive, so that roots and logarithms give numbers.
    fn float(&self, key: impl Hash) -> u32 {
        let mut random = self.random(key);
        self.with_noise(random.f32() * 1.5 - 0.25, &mut random)
    }

    fn with_noise(&self, value: f32, random: &mut fastrand::Rng) -> u32 {
        (value * (1.0 + self.noise * (2.0 * random.f32() - 1.0))).to_bits()
    }

    fn integer(&self, key: impl Hash) -> u32 {
        self.random(key).u32(u32::from(self.avoids_zero)..5)
    }

    /// A class that fits an interface slot, and one of its instances. If it has none, the slot names no registers.
    fn slot(&self, linkage: &ClassLinkage, slot: u32) -> Option<[u32; 4]> {
        const NOWHERE: u32 = 1 << 20;
        let mut random = self.random(slot);
        let variable = linkage.interfaces.iter().rfind(|it| it.first <= slot)?;
        let class = *random.choice(&variable.classes)?;
        let instances = Vec::from_iter(linkage.instances.iter().filter(|it| it.value[0] == class));
        match random.choice(instances) {
            Some(instance) => instance.element(random.u32(..instance.count)),
            None => Some([class, NOWHERE, NOWHERE, NOWHERE]),
        }
    }
}

impl World for Seeded {
    fn initial(&self, word: &Word, is_float: bool) -> u32 {
        if let Word::Memory { binding: BoundRegister('b', 0, ClassLinkage::REGISTER), index } =
            *word
            && let Some(slot) = self.linkage.as_ref().and_then(|it| self.slot(it, index / 4))
        {
            return slot[index as usize % 4];
        }
        // Bytecode reads memory without a type, so the guess is no use there.
        let is_float = match *word {
            // DXC splits group-shared arrays, so even the index differs.
            Word::Memory { binding: BoundRegister('g', ..), .. } if self.first_loads.is_some() => {
                return 0;
            }
            // Each form of a shader numbers its group-shared memory in its own way.
            Word::Memory { binding: BoundRegister('g', ..), index } => return self.integer(index),
            Word::Memory { .. } if let Some(first_loads) = &self.first_loads => {
                *first_loads.borrow_mut().entry(word.clone()).or_insert(is_float)
            }
            Word::Memory { binding, index } => match (self.strides.get(&binding), binding.0) {
                (Some(stride), _) => !self.integers.contains(&(binding, index % stride)),
                (None, 'b') => !self.integers.contains(&(binding, index)),
                // A raw buffer may hold either.
                (None, _) => self.seed.is_multiple_of(2),
            },
            Word::Port { ref semantic, .. } if semantic.0 == "VFACE" => {
                return if self.random(word).bool() { 1f32 } else { -1.0 }.to_bits();
            }
            Word::Port { ref semantic, .. } if semantic.0 == "SV_ISFRONTFACE" => {
                return if self.random(word).bool() { u32::MAX } else { 0 };
            }
            _ => is_float,
        };
        if is_float { self.float(word) } else { self.integer(word) }
    }

    fn builtin(&self, thread: u32, builtin: Builtin) -> [u32; 4] {
        let [x, y, _] = self.thread_group.map(|size| size.max(1));
        let (local, group) =
            ([thread % x, thread / x % y, thread / x / y, 0], self.seed as u32 % 2);
        match builtin {
            Builtin::GroupThreadId => local,
            Builtin::GroupIndex => [thread; 4],
            Builtin::GroupId => [group, 0, 0, 0],
            Builtin::DispatchThreadId => [local[0] + group * x, local[1], local[2], 0],
            Builtin::DomainLocation => [0, 1, 2, 3].map(|lane| self.float((thread, lane))),
            _ => [self.integer((thread, builtin)); 4],
        }
    }

    /// A smooth function of the request's floats, so that rounding in a coordinate changes little.
    fn answer(&self, request: &Request) -> [u32; 4] {
        let key = (request.op, request.channel, &request.bindings, &request.integers);
        let floats = match request.floats[..] {
            // The IR of `tex2Dlod` has a depth to compare, which lifted code reads only for a shadow map.
            [u, v, .., level] if self.has_register_sets && request.op == Op::SampleLevel => {
                &[u, v, level]
            }
            _ => &request.floats[..],
        };
        [0, 1, 2, 3].map(|lane| {
            let mut random = self.random((key, lane));
            let angle: f32 = floats.iter().map(|value| value.atan() * (random.f32() + 0.5)).sum();
            match request.op {
                Op::QuerySize | Op::QueryLength | Op::QuerySamples => 4 << random.u32(..3),
                _ if request.is_float => {
                    self.with_noise(0.5 + 0.45 * (angle + 6.0 * random.f32()).sin(), &mut random)
                }
                _ => random.u32(..5),
            }
        })
    }
}
