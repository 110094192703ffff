//! Direct3D 12's rules for a root signature, and for a shader that is used with one.

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace};

use super::*;
use crate::chunk::rdef::{Binding, BindingKind};
use crate::dxil::{Description, ShaderFlags};
use crate::sm4::Register;
use crate::{Coded, Result};

const FIRST_RESERVED_SPACE: u32 = 0xffff_fff0;

type Verdict = std::result::Result<(), String>;

/// Registers that one part of a root signature binds.
#[derive(Clone, Copy)]
struct Claim {
    kind: RangeKind,
    space: u32,
    first: u32,
    last: u32,
    visibility: Visibility,
    is_root_descriptor: bool,
}

#[doc(hidden)]
impl RootSignature {
    /// Checks the signature by itself. An error is FXC's X4614, at `place`.
    pub fn validate(&self, place: DiagnosticPlace) -> Result<()> {
        let parameters = self.parameters.iter().enumerate().try_for_each(|(number, parameter)| {
            check_parameter(&parameter.kind)
                .map_err(|reason| format!("parameter {number}: {reason}"))
        });
        parameters
            .and_then(|()| self.samplers.iter().try_for_each(check_sampler))
            .and_then(|()| self.check_registers())
            .map_err(|reason| {
                Diagnostic::error(
                    Code::RootInvalid,
                    place,
                    format!("invalid root signature: {reason}"),
                )
            })
    }

    /// Checks that the signature gives a shader of this stage all its bindings.
    pub fn check_bindings(
        &self,
        stage: Stage,
        bindings: &[Binding],
        place: DiagnosticPlace,
    ) -> Result<()> {
        let row = STAGES.iter().find(|row| row.0 == stage);
        let claims = self.claims_seen_by(row.map_or(Visibility::All, |row| row.1));
        let denied = row.is_some_and(|row| self.flags.contains(row.2));
        for binding in bindings {
            let verdict = match denied {
                true => Err("is out of reach, as a `DENY_` flag shuts this stage out".into()),
                false => check_binding(&claims, binding),
            };
            verdict.map_err(|reason| {
                let (name, letter) = (&binding.name, range_kind(binding.kind).letter());
                let register = format!("{letter}{}, space{}", binding.slot, binding.space);
                let message =
                    format!("the root signature does not fit: `{name}` ({register}) {reason}");
                Diagnostic::error(Code::RootInvalid, place, message)
            })?;
        }
        Ok(())
    }

    /// Checks that the signature gives a shader of model 6 its bindings, and the descriptor heaps if it indexes them.
    pub fn check_module(&self, description: &Description, place: DiagnosticPlace) -> Result<()> {
        for (need, flag) in [
            (ShaderFlags::RESOURCE_HEAP, RootFlags::CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED),
            (ShaderFlags::SAMPLER_HEAP, RootFlags::SAMPLER_HEAP_DIRECTLY_INDEXED),
        ] {
            if let Some((name, _)) =
                (flag - self.flags).iter_names().find(|_| description.flags.contains(need))
            {
                let message =
                    format!("the root signature does not fit: it needs the flag `{name}`");
                return Err(Diagnostic::error(Code::RootInvalid, place, message));
            }
        }
        let bindings: Vec<_> =
            description.bindings().map(|(range, it)| it.binding(range)).collect();
        self.check_bindings(description.kind.stage(), &bindings, place)
    }

    /// In order of kind, space and register.
    fn claims_seen_by(&self, viewer: Visibility) -> Vec<Claim> {
        let mut claims = Vec::new();
        let mut claim = |kind, first: u32, count: u32, space, visibility, is_root_descriptor| {
            let unbounded = count == Range::UNBOUNDED;
            let last = if unbounded { count } else { first.saturating_add(count.max(1) - 1) };
            claims.push(Claim { kind, space, first, last, visibility, is_root_descriptor });
        };
        for &Parameter { ref kind, visibility } in &self.parameters {
            match *kind {
                ParameterKind::Table(ref ranges) => {
                    for each in ranges {
                        claim(each.kind, each.register, each.count, each.space, visibility, false);
                    }
                }
                ParameterKind::Constants { register, space, .. } => {
                    claim(RangeKind::Cbv, register, 1, space, visibility, false);
                }
                ParameterKind::Descriptor { kind, register, space, .. } => {
                    claim(kind, register, 1, space, visibility, true);
                }
            }
        }
        for each in &self.samplers {
            claim(RangeKind::Sampler, each.register, 1, each.space, each.visibility, false);
        }
        claims.retain(|claim| [Visibility::All, viewer].contains(&claim.visibility));
        claims.sort_unstable_by_key(|claim| (claim.kind, claim.space, claim.first));
        claims
    }

    fn check_registers(&self) -> Verdict {
        for (_, viewer, _) in STAGES {
            let claims = self.claims_seen_by(viewer);
            if let Some(Claim { space, .. }) =
                claims.iter().find(|each| each.space >= FIRST_RESERVED_SPACE)
            {
                return Err(format!("space {space} is reserved for the system"));
            }
            for [low, high] in claims.array_windows() {
                if (low.kind, low.space) == (high.kind, high.space) && low.last >= high.first {
                    let (letter, Claim { first, space, .. }) = (high.kind.letter(), high);
                    return Err(format!("{letter}{first} in space {space} is bound twice"));
                }
            }
        }
        Ok(())
    }
}

fn require(holds: bool, reason: &str) -> Verdict {
    if holds { Ok(()) } else { Err(reason.into()) }
}

fn check_parameter(kind: &ParameterKind) -> Verdict {
    match kind {
        ParameterKind::Table(ranges) => check_table(ranges),
        ParameterKind::Constants { .. } => Ok(()),
        &ParameterKind::Descriptor { kind, flags, .. } => {
            require(kind != RangeKind::Sampler, "a sampler cannot be a root descriptor")?;
            require(flags == flags.data(), "a root descriptor has only `DATA_` flags")?;
            check_flags(kind, flags)
        }
    }
}

fn check_flags(kind: RangeKind, flags: DescriptorFlags) -> Verdict {
    let (data, volatile) = (flags.data(), DescriptorFlags::DESCRIPTORS_VOLATILE);
    require(DescriptorFlags::all().contains(flags), "a flag is unknown")?;
    require(data.bits().count_ones() <= 1, "only one `DATA_` flag may be given")?;
    require((flags - data).bits().count_ones() <= 1, "only one `DESCRIPTORS_` flag may be given")?;
    require(kind != RangeKind::Sampler || data.is_empty(), "samplers take no `DATA_` flag")?;
    let contradicts = flags.contains(volatile | DescriptorFlags::DATA_STATIC);
    require(!contradicts, "`DATA_STATIC` contradicts `DESCRIPTORS_VOLATILE`")
}

fn check_table(ranges: &[Range]) -> Verdict {
    const END: u64 = 1 << 32;
    let samplers = ranges.iter().filter(|range| range.kind == RangeKind::Sampler).count();
    require([0, ranges.len()].contains(&samplers), "samplers need a table of their own")?;
    let mut next = 0;
    for range in ranges {
        check_flags(range.kind, range.flags)?;
        require(range.count > 0, "a range has no descriptors")?;
        let offset = if range.offset == Range::APPEND { next } else { range.offset.into() };
        require(offset < END, "a range that follows an unbounded one needs an `offset`")?;
        next = END;
        if range.count != Range::UNBOUNDED {
            let count = u64::from(range.count);
            require(
                u64::from(range.register) + count <= END,
                "a range runs past the last register",
            )?;
            next = offset + count;
            require(next <= END, "a range runs past the end of its table")?;
        }
    }
    Ok(())
}

fn check_sampler(sampler: &StaticSampler) -> Verdict {
    let bias = (-16.0..=15.99).contains(&sampler.mip_lod_bias);
    require(filters().any(|(code, _)| code == sampler.filter), "a sampler's filter is unknown")?;
    require(bias, "`mipLODBias` must be from -16 to 15.99")?;
    require(sampler.max_anisotropy <= 16, "`maxAnisotropy` must be from 0 to 16")?;
    require(!sampler.min_lod.is_nan() && !sampler.max_lod.is_nan(), "a level of detail is NaN")
}

fn range_kind(kind: BindingKind) -> RangeKind {
    match kind.register() {
        Register::ConstantBuffer => RangeKind::Cbv,
        Register::Sampler => RangeKind::Sampler,
        Register::Uav => RangeKind::Uav,
        _ => RangeKind::Srv,
    }
}

fn check_binding(claims: &[Claim], binding: &Binding) -> Verdict {
    use BindingKind::*;
    let (kind, space, first) = (range_kind(binding.kind), binding.space, binding.slot);
    // Of an unbounded array, only the first element has to be there.
    let last = first.saturating_add(binding.count.max(1) - 1);
    let after =
        claims.partition_point(|each| (each.kind, each.space, each.first) <= (kind, space, first));
    let covers = |claim: &&Claim| (claim.kind, claim.space) == (kind, space) && claim.last >= last;
    let Some(claim) = claims[..after].last().filter(covers) else {
        return Err(format!("is not covered by one {} range that this stage sees", kind.name()));
    };
    let needs_table =
        matches!(binding.kind, TextureBuffer | Texture | TypedUav | CounterUav | FeedbackUav);
    let reason = "must be in a descriptor table: a root descriptor is a raw or structured buffer with no counter";
    require(!(claim.is_root_descriptor && needs_table), reason)
}
