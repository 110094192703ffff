//! Declarations of resources, and the instructions that use them.

use ferrofx_base::{Features, Stage};

use super::declarations::MOST_CONSTANTS;
use super::{Validator, Verdict, require};
use crate::Coded;
use crate::chunk::Counter;
use crate::sm4::*;

/// Of a multisampled texture.
pub const MOST_SAMPLES: u8 = 32;
const MOST_STRIDE: u32 = 2048;

impl<'a> Validator<'a> {
    pub(super) fn binding(&mut self, declaration: &'a Declaration) -> Verdict {
        let Some((register, slot)) = declaration.binding() else { return Ok(()) };
        let limits = &self.target().resources;
        let most = match register {
            Register::ConstantBuffer => limits.constant_buffers,
            Register::Sampler => limits.samplers,
            Register::Resource => limits.textures,
            _ => limits.uavs,
        };
        let name = register.name();
        match slot.range {
            Some(range) => {
                require!(range.first <= range.last, "a range ends before it starts");
            }
            None => {
                require!(
                    u64::from(slot.id) < most,
                    "`{name}{}` is past the limit of {most} slots",
                    slot.id
                );
            }
        }
        match *declaration {
            Declaration::ConstantBuffer { len, .. } => {
                require!(
                    len <= MOST_CONSTANTS,
                    "a constant buffer is over the limit of {MOST_CONSTANTS} registers"
                );
            }
            Declaration::Resource { view, .. } => self.view(view, false)?,
            Declaration::Uav { view, flags, .. } => {
                self.view(view, true)?;
                let counts = flags.contains(UavFlags::ORDER_PRESERVING_COUNTER);
                require!(
                    !counts || matches!(view, View::Structured { .. }),
                    "only a structured UAV has a counter"
                );
                let is_ordered = flags.contains(UavFlags::RASTERIZER_ORDERED);
                require!(
                    !is_ordered || self.is(Stage::Pixel),
                    "only a pixel shader has rasterizer-ordered views"
                );
            }
            _ => {}
        }
        self.object(register, slot.id, declaration)
    }

    fn view(&self, view: View, is_uav: bool) -> Verdict {
        use Dimension::*;
        if let View::Typed { dimension, samples, .. } = view {
            if matches!(dimension, Texture2DMs | Texture2DMsArray) {
                require!(
                    samples <= MOST_SAMPLES && (samples > 0 || self.has(Features::PER_SAMPLE)),
                    "this profile has no texture of {samples} samples"
                );
                require!(
                    self.is(Stage::Pixel) || self.has(Features::PER_SAMPLE),
                    "in shader model 4.0, only a pixel shader has multisampled textures"
                );
            }
            let exists = match dimension {
                Unknown | RawBuffer | StructuredBuffer => false,
                TextureCubeArray => !is_uav && self.has(Features::PER_SAMPLE),
                TextureCube | Texture2DMs | Texture2DMsArray => !is_uav,
                _ => true,
            };
            require!(exists, "this kind of view cannot be a {} here", dimension.name());
            return Ok(());
        }
        let is_enabled = self.has(Features::UAVS)
            || self.is(Stage::Compute)
            || self.flags.contains(GlobalFlags::RAW_AND_STRUCTURED_BUFFERS);
        require!(is_enabled, "raw and structured buffers need `enableRawAndStructuredBuffers`");
        if let View::Structured { stride } = view {
            require!(
                stride.is_multiple_of(4) && (4..=MOST_STRIDE).contains(&stride),
                "a stride must be a multiple of 4, up to {MOST_STRIDE}"
            );
        }
        Ok(())
    }

    pub(super) fn overlapping_ranges(&self) -> Verdict {
        let bindings =
            self.globals.objects.values().filter_map(|declaration| declaration.binding());
        let ranges = bindings.filter_map(|(register, slot)| {
            slot.range.map(|range| ((register, range.space), range.first, range.last))
        });
        let mut ranges: Vec<_> = ranges.collect();
        ranges.sort_unstable();
        require!(
            ranges.array_windows().all(|[low, high]| low.0 != high.0 || low.2 < high.1),
            "two ranges overlap"
        );
        Ok(())
    }

    /// The lanes and samples that an instruction may ask a texture for.
    pub(super) fn fetch(&self, opcode: Opcode, operands: &[Operand]) -> Verdict {
        let lanes_of = |register| {
            operands.iter().find(|it| it.register == register).map(Operand::read_swizzle)
        };
        let is_red = |register| lanes_of(register) == Some(Swizzle::splat(Lane::X));
        match opcode {
            Opcode::Gather4 if !self.has(Features::EXTENDED_GATHER) => {
                require!(is_red(Register::Sampler), "shader model 4.1 gathers only red");
            }
            Opcode::LdMs if !self.has(Features::PER_SAMPLE) => {
                require!(operands[3].is_literal(), "shader model 4.0 needs a literal sample index");
            }
            _ if opcode.info().counter == Counter::Compare => {
                require!(is_red(Register::Resource), "a comparison takes the texture's .x");
            }
            _ => {}
        }
        Ok(())
    }

    /// A shader may move each counter one way.
    pub(super) fn counter(&mut self, opcode: Opcode, operands: &[Operand]) -> Verdict {
        if matches!(opcode, Opcode::ImmAtomicAlloc | Opcode::ImmAtomicConsume)
            && operands[1].indices().all(|index| index.relative.is_none())
        {
            let first = *self.globals.counters.entry(operands[1].values).or_insert(opcode);
            require!(first == opcode, "a counter is both incremented and decremented");
        }
        Ok(())
    }

    /// Checks an instruction against the declaration of the view or sampler that it names.
    pub(super) fn use_of(
        &self,
        declaration: &Declaration,
        instruction: &Instruction,
        operands: &[Operand],
    ) -> Verdict {
        let (opcode, name) = (instruction.opcode, instruction.opcode.mnemonic());
        let view = match *declaration {
            Declaration::Sampler { mode, .. } => {
                let compares = name.contains("_c_") || name.ends_with("_c");
                require!(
                    opcode == Opcode::Lod || compares == (mode == SamplerMode::Comparison),
                    "`{name}` cannot use a sampler of `{}`",
                    mode.name()
                );
                return Ok(());
            }
            Declaration::Resource { view, .. } | Declaration::Uav { view, .. } => view,
            Declaration::GroupShared { stride, .. } => {
                stride.map_or(View::Raw, |stride| View::Structured { stride })
            }
            _ => return Ok(()),
        };
        let (dimension, stride, returned) = match view {
            View::Typed { dimension, return_types, .. } => (dimension, 0, return_types[0]),
            View::Raw => (Dimension::RawBuffer, 0, ReturnType::Mixed),
            View::Structured { stride } => (Dimension::StructuredBuffer, stride, ReturnType::Mixed),
        };
        require!(takes(opcode, dimension), "`{name}` cannot use a {}", dimension.name());
        let repeats = instruction
            .resource
            .is_none_or(|info| (info.dimension, info.stride.into()) == (dimension, stride));
        require!(repeats, "`_indexable` disagrees with the declaration");
        let takes_offset = !matches!(
            dimension,
            Dimension::Buffer | Dimension::TextureCube | Dimension::TextureCubeArray
        );
        require!(
            takes_offset || instruction.offset.unwrap_or_default() == [0; 3],
            "a {} takes no texel offset",
            dimension.name()
        );
        let is_float =
            matches!(returned, ReturnType::Float | ReturnType::Unorm | ReturnType::Snorm);
        let is_integer = matches!(returned, ReturnType::Int | ReturnType::Uint);
        require!(
            !(name.starts_with("sample_") || opcode == Opcode::Sample) || !is_integer,
            "integers cannot be filtered"
        );
        let is_atomic = opcode.info().counter == Counter::Atomic && opcode != Opcode::ImmAtomicExch;
        require!(!is_atomic || !is_float, "an atomic needs a view of integers");
        byte_offset(opcode, operands, stride)
    }
}

fn takes(opcode: Opcode, dimension: Dimension) -> bool {
    use {Dimension::*, Opcode::*};
    let is_multisampled = matches!(dimension, Texture2DMs | Texture2DMsArray);
    let is_buffer = matches!(dimension, Buffer | RawBuffer | StructuredBuffer);
    let is_cube = matches!(dimension, TextureCube | TextureCubeArray);
    match opcode {
        LdRaw | LdRawS | StoreRaw => dimension == RawBuffer,
        LdStructured | LdStructuredS | StoreStructured | ImmAtomicAlloc | ImmAtomicConsume => {
            dimension == StructuredBuffer
        }
        Ld | LdS | LdUavTyped | LdUavTypedS | StoreUavTyped => {
            dimension == Buffer || !(is_buffer || is_cube || is_multisampled)
        }
        LdMs | LdMsS | SampleInfo | SamplePos => is_multisampled,
        BufInfo => is_buffer,
        ResInfo => !is_buffer,
        Gather4Po | Gather4PoC | Gather4PoS | Gather4PoCS => {
            matches!(dimension, Texture2D | Texture2DArray)
        }
        Gather4 | Gather4C | Gather4S | Gather4CS => {
            is_cube || matches!(dimension, Texture2D | Texture2DArray)
        }
        _ => match opcode.info().counter {
            Counter::Atomic => true,
            counter => {
                !(is_buffer
                    || is_multisampled
                    || counter == Counter::Compare && dimension == Texture3D)
            }
        },
    }
}

/// A literal offset into a structure must be a whole word inside it.
fn byte_offset(opcode: Opcode, operands: &[Operand], stride: u32) -> Verdict {
    let is_structured =
        matches!(opcode, Opcode::LdStructured | Opcode::LdStructuredS | Opcode::StoreStructured);
    let offset = operands.iter().rev().nth(1).filter(|offset| is_structured && offset.is_literal());
    let fits =
        offset.is_none_or(|offset| offset.values[0].is_multiple_of(4) && offset.values[0] < stride);
    require!(fits, "a byte offset is unaligned, or outside its structure");
    Ok(())
}
