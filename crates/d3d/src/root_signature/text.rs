//! Prints a root signature in the text language, one element a line, leaving out defaults.

use std::fmt::{self, Display, Formatter};

use super::*;
use crate::Coded;

impl Display for RootSignature {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "RootFlags({})", Flags(self.flags))?;
        self.parameters.iter().try_for_each(|parameter| write!(f, ",\n{parameter}"))?;
        self.samplers.iter().try_for_each(|sampler| write!(f, ",\n{sampler}"))
    }
}

struct Flags<T>(T);

impl<T: bitflags::Flags<Bits = u32>> Display for Flags<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { f.write_str("0") } else { bitflags::parser::to_writer(&self.0, f) }
    }
}

fn option<T: Display + PartialEq>(
    f: &mut Formatter<'_>,
    name: &str,
    value: T,
    usual: T,
) -> fmt::Result {
    if value == usual { Ok(()) } else { write!(f, ", {name} = {value}") }
}

/// All of a descriptor or range but its closing parenthesis.
fn open(
    f: &mut Formatter<'_>,
    kind: RangeKind,
    register: u32,
    space: u32,
    flags: DescriptorFlags,
) -> fmt::Result {
    write!(f, "{}({}{register}", kind.name(), kind.letter())?;
    option(f, "space", space, 0)?;
    if flags.is_empty() { Ok(()) } else { write!(f, ", flags = {}", Flags(flags)) }
}

fn close(f: &mut Formatter<'_>, visibility: Visibility) -> fmt::Result {
    option(f, "visibility", visibility.name(), Visibility::All.name())?;
    f.write_str(")")
}

impl Display for Parameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.kind {
            ParameterKind::Table(ref ranges) => {
                f.write_str("DescriptorTable(")?;
                for (position, range) in ranges.iter().enumerate() {
                    write!(f, "{}{range}", if position == 0 { "" } else { ", " })?;
                }
            }
            ParameterKind::Constants { register, space, count } => {
                write!(f, "RootConstants(num32BitConstants = {count}, b{register}")?;
                option(f, "space", space, 0)?;
            }
            ParameterKind::Descriptor { kind, register, space, flags } => {
                open(f, kind, register, space, flags)?;
            }
        }
        close(f, self.visibility)
    }
}

impl Display for Range {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        open(f, self.kind, self.register, self.space, self.flags)?;
        match self.count {
            Range::UNBOUNDED => f.write_str(", numDescriptors = unbounded")?,
            count => option(f, "numDescriptors", count, 1)?,
        }
        option(f, "offset", self.offset, Range::APPEND)?;
        f.write_str(")")
    }
}

impl Display for StaticSampler {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let usual = StaticSampler::default();
        write!(f, "StaticSampler(s{}", self.register)?;
        option(f, "space", self.space, 0)?;
        match filters().find(|&(code, _)| code == self.filter) {
            Some((_, [prefix, name])) => write!(f, ", filter = {prefix}{name}")?,
            None => write!(f, ", filter = {:#x}", self.filter)?,
        }
        for (name, mode) in ["addressU", "addressV", "addressW"].into_iter().zip(self.address) {
            option(f, name, mode.name(), AddressMode::Wrap.name())?;
        }
        option(f, "mipLODBias", self.mip_lod_bias, usual.mip_lod_bias)?;
        option(f, "maxAnisotropy", self.max_anisotropy, usual.max_anisotropy)?;
        option(f, "comparisonFunc", self.comparison.name(), usual.comparison.name())?;
        option(f, "borderColor", self.border.name(), usual.border.name())?;
        option(f, "minLOD", self.min_lod, usual.min_lod)?;
        option(f, "maxLOD", self.max_lod, usual.max_lod)?;
        close(f, self.visibility)
    }
}
