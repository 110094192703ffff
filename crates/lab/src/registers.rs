//! Gives Direct3D 9 bytecode the world of the IR that it was made from.
//!
//! The IR reads uniforms from buffers, and the bytecode from registers that were assigned later. As an
//! application would, this finds each uniform's registers by its name in the constant table.

use ferrofx_base::Stage;
use ferrofx_d3d::sm1::constant_table::RegisterSet;
use ferrofx_d3d::sm1::{ConstantTable, Program};
use ferrofx_ir::interpret::{BoundRegister, Request, Word, World};
use ferrofx_ir::layout::{Layout, Packing};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Builtin, Shader};
use rustc_hash::FxHashMap;

/// The buffers in which lifted code finds the `c`, `i` and `b` registers.
const FLOATS: BoundRegister = BoundRegister('b', 0, 0);
const INTEGERS: BoundRegister = BoundRegister('b', 0, 1);
const BOOLEANS: BoundRegister = BoundRegister('b', 0, 2);

pub const HAS_PRESHADER: &str = "a preshader computes some of its constants";

/// For each word of a register, the word of the IR's buffers that is uploaded to it.
#[derive(Default)]
pub struct Uploads(FxHashMap<(BoundRegister, u32), (Word, Scalar)>);

impl Uploads {
    /// Also gives `source` the slots and semantics that `bytecode` has once it is lifted.
    pub fn bind(source: &mut Shader, bytecode: &[u8]) -> Result<Uploads, String> {
        let program = Program::decode(bytecode).map_err(|error| error.message.clone())?;
        if program.comment(*b"PRES").is_some() {
            return Err(HAS_PRESHADER.into());
        }
        let table = program.comment(ConstantTable::TAG).ok_or("there is no constant table")?;
        let table = ConstantTable::read(table).map_err(|error| error.message.clone())?;
        let (mut uploads, mut layout) = (Uploads::default(), Layout::new(Packing::Registers));
        for (slot, resource) in (0..).zip(source.interface.resources.iter_mut()) {
            let Some(buffer) = resource.kind.constants() else {
                resource.slot = sampler_register(&table, &resource.name);
                continue;
            };
            resource.slot = Some(slot);
            let binding = BoundRegister('b', resource.space, slot);
            for variable in &buffer.variables {
                let mut words = Vec::new();
                layout.component_offsets(&source.types, variable.ty, |scalar, byte| {
                    words.push((byte / 4, scalar))
                });
                for constant in table.constants.iter().filter(|it| it.name == variable.name) {
                    for (nth, &(word, scalar)) in (0..).zip(&words) {
                        let (file, at) = match constant.set {
                            RegisterSet::Float => (FLOATS, word),
                            RegisterSet::Integer => (INTEGERS, word),
                            RegisterSet::Boolean => (BOOLEANS, 4 * nth),
                            RegisterSet::Sampler => break,
                        };
                        if at / 4 < constant.count.into() {
                            let from = Word::Memory { binding, index: variable.offset / 4 + word };
                            uploads.0.insert(
                                (file, 4 * u32::from(constant.register) + at),
                                (from, scalar),
                            );
                        }
                    }
                }
            }
        }
        use_legacy_semantics(source);
        Ok(uploads)
    }
}

/// The register of a sampler such as `s` or `s[2]`, or of either half of a `sampler+texture`.
fn sampler_register(table: &ConstantTable, name: &str) -> Option<u32> {
    let indexed = name.strip_suffix(']').and_then(|it| it.split_once('['));
    let (name, index) = indexed.map_or((name, Some(0)), |(name, at)| (name, at.parse().ok()));
    let mut samplers = table.constants.iter().filter(|it| it.set == RegisterSet::Sampler);
    let found = samplers.find(|it| it.name.split('+').any(|part| part == name))?;
    Some(u32::from(found.register) + index?)
}

fn use_legacy_semantics(shader: &mut Shader) {
    let position = if shader.profile.stage == Stage::Pixel { "VPOS" } else { "POSITION" };
    for element in shader.interface.inputs.iter_mut().chain(&mut shader.interface.outputs) {
        element.semantic = match element.semantic.to_uppercase().as_str() {
            "SV_POSITION" => position.into(),
            "SV_TARGET" | "DIFFUSE" => "COLOR".into(),
            "SV_DEPTH" => "DEPTH".into(),
            _ => continue,
        };
    }
}

/// A world as code with these uploads sees it.
pub struct Uploaded<'a>(pub &'a dyn World, pub &'a Uploads);

impl World for Uploaded<'_> {
    fn initial(&self, word: &Word, is_float: bool) -> u32 {
        let Word::Memory { binding, index } = *word else { return self.0.initial(word, is_float) };
        let number = |(from, scalar): &(Word, Scalar)| match (scalar, self.0.initial(from, true)) {
            (Scalar::Bool, bits) => f32::from(bits != 0),
            (_, bits) if scalar.is_float() => f32::from_bits(bits),
            (_, bits) => bits as i32 as f32,
        };
        match (binding, self.1.0.get(&(binding, index)).map(number)) {
            (FLOATS, value) => value.unwrap_or(0.0).to_bits(),
            (_, Some(value)) => value as i32 as u32,
            // A loop's register is a count, a start and a step.
            (_, None) => u32::from(binding == INTEGERS && index % 4 == 2),
        }
    }

    fn builtin(&self, thread: u32, builtin: Builtin) -> [u32; 4] {
        self.0.builtin(thread, builtin)
    }

    fn answer(&self, request: &Request) -> [u32; 4] {
        self.0.answer(request)
    }
}
