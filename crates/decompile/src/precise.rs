//! Which instructions were `precise` in the source.
//!
//! DXIL marks what is *not* precise, and DXC's optimiser forgets that mark on some instructions that it makes. To write
//! one of those as `precise` would change all that it is computed from, and DXC refuses that for minimum precision.
//! They can be told from the true ones, which read only precise arithmetic and nothing of minimum precision.

use ferrofx_base::{CompileFlags, Features, IdVec, Version};
use ferrofx_ir::{Body, Op, Precision, Shader, Traits, Value};

bitflags::bitflags! {
    /// What a value is computed from.
    #[derive(Clone, Copy, Default)]
    struct Sources: u8 {
        const FAST_ARITHMETIC = 1 << 0;
        const MINIMUM_PRECISION = 1 << 1;
    }
}

/// `flags` are those that the shader was compiled with.
pub(crate) fn instructions(
    shader: &Shader,
    flags: CompileFlags,
    body: &Body,
) -> IdVec<Value, bool> {
    // Shader model 4.0 has no flag that allows refactoring, so there all is lifted as precise, and that tells nothing.
    let is_recorded =
        shader.profile.version != Version(4, 0) || flags.contains(CompileFlags::IEEE_STRICTNESS);
    let marked =
        body.insts.iter().map(|it| is_recorded && it.is_precise() && it.op.is(Traits::FLOAT));
    let mut precise: IdVec<Value, bool> = Vec::from_iter(marked).into();
    if shader.profile.has(Features::DXIL) && precise.iter().any(|&it| it) {
        let mut sources = vec![Sources::empty(); body.insts.len()].into();
        // The second time, a loop's params have what its iterations give them.
        (0..2).for_each(|_| spread(body, &mut sources));
        precise
            .iter_mut()
            .zip(sources.iter())
            .for_each(|(precise, from)| *precise &= from.is_empty());
    }
    precise
}

fn spread(body: &Body, sources: &mut IdVec<Value, Sources>) {
    for (value, inst) in body.insts.enumerate() {
        let phis = match inst.op {
            Op::Loop => body.params(value).collect(),
            Op::Continue => body.params(inst.link()).collect(),
            Op::Yield | Op::Break => body.results(inst.link()).collect(),
            _ => Vec::new(),
        };
        for phi in phis {
            for lane in body.live[phi].iter() {
                let incoming = sources[body.incoming(value, phi, lane).value()];
                sources[phi] |= incoming;
            }
        }
        let mut own = Sources::from_iter(body.operands(value).map(|it| sources[it.value()]));
        if !inst.op.is(Traits::LANEWISE) && !matches!(inst.op, Op::Compose | Op::Dot) {
            own -= Sources::FAST_ARITHMETIC;
        }
        if matches!(inst.op, Op::FAdd | Op::FMul | Op::FDiv) && !inst.is_precise() {
            own |= Sources::FAST_ARITHMETIC;
        }
        if inst.flags.precision() == Precision::Float16 {
            own |= Sources::MINIMUM_PRECISION;
        }
        sources[value] |= own;
    }
}
