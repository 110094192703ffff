//! Runs two forms of one shader in the interpreter, in the same seeded worlds.
//!
//! Every word that they write must agree, to the rounding that another order of operations gives. The
//! one exception is a word that the reference itself changes when its inputs move by that little, as
//! it does at a threshold. DXIL also leaves some operations open, so a difference in a world where the reference meets
//! one, such as a division by zero, proves nothing, and another world is tried.

use ferrofx::MessageKind;
use ferrofx::layout::ClassLinkage;
use ferrofx_base::{Features, Stage};
use ferrofx_ir::interpret::{self, BoundRegister, Halt, Outcome, Word};
use ferrofx_ir::layout::{Layout, Packing};
use ferrofx_ir::types::{BufferType, Type, UavType};
use ferrofx_ir::{ResourceKind, Shader};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::jobs::Job;
use crate::registers::{HAS_PRESHADER, Uploaded, Uploads};
use crate::stages;
use crate::world::Seeded;

/// A few units in the last place of a float.
const ROUNDING: f32 = 1e-6;

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Same,
    NotComparable(String),
    Differs(String),
}

impl Verdict {
    pub fn into_result(self) -> Result<(), String> {
        match self {
            Verdict::Same => Ok(()),
            Verdict::NotComparable(why) => Err(format!("not comparable: {why}")),
            Verdict::Differs(how) => Err(how),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Effort {
    worlds: u64,
    /// Worlds to try, to find enough in which a shader finishes and writes something.
    most_worlds: u64,
    steps: u64,
}

impl Effort {
    pub const QUICK: Effort = Effort { worlds: 1, most_worlds: 6, steps: 1_000_000 };
    pub const THOROUGH: Effort = Effort { worlds: 3, most_worlds: 16, steps: 3_000_000 };
}

/// Runs the bytecode of each of a job's shaders beside the IR that it was made from.
pub fn with_its_ir(job: &mut Job, effort: Effort) -> Result<Verdict, String> {
    let mut verdict = Verdict::Same;
    for (source, bytecode) in stages::shaders(job)? {
        match with_bytecode(source, &bytecode, None, effort)? {
            Verdict::Same => {}
            differs @ Verdict::Differs(_) => return Ok(differs),
            not_comparable => verdict = not_comparable,
        }
    }
    Ok(verdict)
}

/// Runs `ours` beside `theirs`, or else beside `source`, which knows the types of the constants.
pub fn with_bytecode(
    mut source: Shader,
    ours: &[u8],
    theirs: Option<&[u8]>,
    effort: Effort,
) -> Result<Verdict, String> {
    let mut form = |bytecode: &[u8]| -> Result<Form, Verdict> {
        let has_register_sets = source.profile.has(Features::REGISTER_SETS);
        let uploads = has_register_sets.then(|| Uploads::bind(&mut source, bytecode)).transpose();
        let uploads = uploads.map_err(|why| match why == HAS_PRESHADER {
            true => Verdict::NotComparable(why),
            false => Verdict::Differs(why),
        })?;
        let shader = stages::lift(bytecode).map_err(|error| match error.kind() {
            MessageKind::NotImplemented => Verdict::NotComparable(stages::describe(&error)),
            _ => Verdict::Differs(stages::describe(&error)),
        })?;
        Ok(Form { shader, uploads })
    };
    let linkage = ClassLinkage::of_bytecode(ours);
    let (theirs, ours) =
        match theirs.map(&mut form).transpose().and_then(|it| Ok((it, form(ours)?))) {
            Ok(forms) => forms,
            Err(Verdict::Differs(why)) => return Err(why),
            Err(verdict) => return Ok(verdict),
        };
    ferrofx::unstable::read_slots_from_buffer(&mut source).map_err(|it| stages::describe(&it))?;
    let world = Seeded { linkage, ..world_for(&source) };
    Ok(compare(&theirs.unwrap_or(Form { shader: source, uploads: None }), &ours, world, effort))
}

/// Runs our DXIL beside another compiler's.
pub fn dxil(ours: &[u8], theirs: &[u8], effort: Effort) -> Result<Verdict, String> {
    let form = |bytecode| stages::lift(bytecode).map(|shader| Form { shader, uploads: None });
    let theirs = match form(theirs) {
        Ok(form) => form,
        Err(error) => return Ok(Verdict::NotComparable(stages::describe(&error))),
    };
    let mut ours = form(ours).map_err(|error| stages::describe(&error))?;
    ours.follow_order_of(&theirs);
    let thread_group = theirs.shader.interface.settings.thread_group;
    let mut world =
        Seeded { thread_group, first_loads: Some(Default::default()), ..Seeded::default() };
    let mut verdict = compare(&theirs, &ours, world.clone(), effort);
    // A part of the group gets further in the same steps, and a single thread waits for no other.
    for threads in [4, 1] {
        if matches!(verdict, Verdict::NotComparable(_)) && theirs.shader.profile.stage.has_groups()
        {
            world.most_threads = Some(threads);
            verdict = compare(&theirs, &ours, world.clone(), effort);
        }
    }
    Ok(verdict)
}

/// Runs two shaders that have the same registers. `source` knows the types of the constants in them.
pub fn by_register(
    source: &Shader,
    ours: &[u8],
    theirs: &[u8],
    effort: Effort,
) -> Result<Verdict, String> {
    let form = |bytecode| stages::lift(bytecode).map(|shader| Form { shader, uploads: None });
    let [ours, theirs] =
        [ours, theirs].map(|it| form(it).map_err(|error| stages::describe(&error)));
    let mut world = world_for(source);
    if world.has_register_sets {
        let counts =
            (1..=2).flat_map(|slot| (0..64).map(move |word| (BoundRegister('b', 0, slot), word)));
        world.integers = counts.collect();
    }
    Ok(compare(&theirs?, &ours?, world, effort))
}

/// Runs a Direct3D 9 job's shader for the portable targets beside its bytecode, with the same registers.
pub fn portable_with_bytecode(job: &mut Job, effort: Effort) -> Result<Verdict, String> {
    let (mut source, bytecode) = stages::shaders(job)?.remove(0);
    let [portable, lifted] = job.shaders()?.map(|shader| -> Result<Form, String> {
        let uploads = Some(Uploads::bind(&mut source, &bytecode)?);
        Ok(Form { shader: ferrofx::unstable::into_ir(shader), uploads })
    });
    Ok(compare(&lifted?, &portable?, world_for(&source), effort))
}

struct Form {
    shader: Shader,
    uploads: Option<Uploads>,
}

impl Form {
    /// A library's shaders share their memory, so they must run in one order.
    fn follow_order_of(&mut self, other: &Form) {
        let Shader { interface, bodies, .. } = &mut self.shader;
        if !interface.ray_shaders.is_empty() {
            let mut all = Vec::from_iter(interface.ray_shaders.drain(..).zip(bodies.drain(..)));
            let order = &other.shader.interface.ray_shaders;
            all.sort_by_key(|(shader, _)| order.iter().position(|it| it == shader));
            (interface.ray_shaders, *bodies) = all.into_iter().unzip();
        }
    }

    fn run(&self, world: &Seeded, steps: u64) -> Result<Outcome, Halt> {
        let has_groups = self.shader.profile.stage.has_groups();
        let threads = if has_groups { world.thread_group.iter().product() } else { 4 };
        let threads = world.most_threads.map_or(threads, |most| most.min(threads));
        let mut outcome = match &self.uploads {
            Some(uploads) => {
                interpret::run(&self.shader, &Uploaded(world, uploads), threads, steps)
            }
            None => interpret::run(&self.shader, world, threads, steps),
        }?;
        if self.shader.profile.stage == Stage::Vertex
            && self.shader.profile.has(Features::FIXED_VARYINGS)
        {
            clamp_colours(&mut outcome);
        }
        Ok(outcome)
    }
}

fn compare(reference: &Form, other: &Form, mut world: Seeded, effort: Effort) -> Verdict {
    let (mut with_results, mut last_halt, mut last_hazard) = (0, None, None);
    for seed in 0..effort.most_worlds {
        world.seed = seed;
        let expected = match reference.run(&world, effort.steps) {
            Ok(outcome) => outcome,
            // One long run is enough to pay for a shader that does not end.
            Err(Halt::OutOfSteps) if last_halt == Some(Halt::OutOfSteps) => break,
            Err(halt) => {
                last_halt = Some(halt);
                continue;
            }
        };
        let actual = match other.run(&world, 8 * effort.steps) {
            Ok(outcome) => outcome,
            Err(halt) => return Verdict::Differs(format!("world {seed}: {halt:?}")),
        };
        let mut wrong = differences(&expected, &actual);
        for noise in [ROUNDING, -ROUNDING] {
            if !wrong.is_empty()
                && let Ok(moved) = reference.run(&Seeded { noise, ..world.clone() }, effort.steps)
            {
                wrong.retain(|word| agree(&expected, &moved, word));
            }
        }
        if !wrong.is_empty()
            && expected.hazard.is_some()
            && reference.shader.profile.has(Features::DXIL)
        {
            (last_hazard, world.avoids_zero) = (expected.hazard, true);
            continue;
        }
        if let Some(word) = wrong.first() {
            let [expected, actual] = [&expected, &actual].map(|it| it.written.get(word));
            let count = wrong.len();
            return Verdict::Differs(format!(
                "world {seed}: {count} words differ; {word:?} is {actual:x?}, not {expected:x?}"
            ));
        }
        with_results += u64::from(!expected.written.is_empty());
        if with_results == effort.worlds {
            break;
        }
    }
    match (last_hazard, last_halt) {
        (Some(hazard), _) if with_results == 0 => {
            Verdict::Differs(format!("in every world, each with a hazard such as {hazard:?}"))
        }
        (_, Some(halt)) if with_results == 0 => Verdict::NotComparable(format!("{halt:?}")),
        _ => Verdict::Same,
    }
}

fn world_for(shader: &Shader) -> Seeded {
    let has_register_sets = shader.profile.has(Features::REGISTER_SETS);
    let (mut integers, mut strides) = (FxHashSet::default(), FxHashMap::default());
    let mut add = |binding, packing, ty, offset: u32| {
        Layout::new(packing).component_offsets(&shader.types, ty, |scalar, byte| {
            integers.extend((!scalar.is_float()).then_some((binding, (offset + byte) / 4)));
        });
    };
    for resource in shader.interface.resources.iter() {
        let Some(slot) = resource.slot else { continue };
        let binding = |class| BoundRegister(class, resource.space, slot);
        let (binding, element) = match (&resource.kind, resource.ty.map(|it| shader.types.get(it)))
        {
            (ResourceKind::ConstantBuffer(buffer), _) => {
                let packing =
                    if has_register_sets { Packing::Registers } else { Packing::Constant };
                buffer.variables.iter().for_each(|it| add(binding('b'), packing, it.ty, it.offset));
                continue;
            }
            (_, Some(Type::Buffer(BufferType::Structured(element)))) => (binding('t'), element),
            (_, Some(Type::Uav { view: UavType::Structured(it), .. })) => (binding('u'), it),
            _ => continue,
        };
        add(binding, Packing::Tight, element, 0);
        strides
            .insert(binding, (Layout::new(Packing::Tight).size(&shader.types, element) / 4).max(1));
    }
    let thread_group = shader.interface.settings.thread_group;
    Seeded { thread_group, integers, strides, has_register_sets, ..Seeded::default() }
}

/// Before shader model 3, Direct3D clamps the colours that a vertex shader writes.
fn clamp_colours(outcome: &mut Outcome) {
    for (word, bits) in &mut outcome.written {
        if matches!(word, Word::Port { semantic, .. } if semantic.0 == "COLOR") {
            let value = f32::from_bits(*bits);
            *bits = if value > 0.0 { value.min(1.0).to_bits() } else { 0 };
        }
    }
}

fn differences<'a>(expected: &'a Outcome, actual: &'a Outcome) -> Vec<&'a Word> {
    let is_visible =
        |word: &&Word| !matches!(word, Word::Memory { binding: BoundRegister('g', ..), .. });
    // An output that one side leaves undefined may be anything on the other.
    let extra = actual
        .written
        .keys()
        .filter(|word| !matches!(word, Word::Port { .. }) && !expected.written.contains_key(word));
    let words = expected.written.keys().chain(extra).filter(is_visible);
    words.filter(|word| !agree(expected, actual, word)).collect()
}

fn agree(a: &Outcome, b: &Outcome, word: &Word) -> bool {
    match (a.written.get(word), b.written.get(word)) {
        (Some(&a), Some(&b)) => are_close(a, b),
        (a, b) => a == b,
    }
}

fn are_close(a: u32, b: u32) -> bool {
    let (x, y) = (f32::from_bits(a), f32::from_bits(b));
    let is_small_integer = |bits: u32| bits != 0 && bits.wrapping_add(1 << 16) < 1 << 23;
    let are_near =
        (x - y).abs() <= 1e-4 + 1e-3 * x.abs().max(y.abs()) || (x.is_nan() && y.is_nan());
    a == b || (are_near && !is_small_integer(a) && !is_small_integer(b))
}
