//! The `RTS0` chunk.

use ferrofx_base::limits;

use super::*;
use crate::bytes::{Reader, Writer};
use crate::{Chunk, ContainerWriter, Result, Tag};

const TABLE: u32 = 0;
const CONSTANTS: u32 = 1;
/// The other types of parameter.
const DESCRIPTORS: [(u32, RangeKind); 3] =
    [(2, RangeKind::Cbv), (3, RangeKind::Srv), (4, RangeKind::Uav)];

const PARAMETER_WORDS: usize = 3;
const SAMPLER_WORDS: usize = 13;

#[doc(hidden)]
impl RootSignature {
    pub fn read(chunk: Chunk<'_>) -> Result<Self> {
        let mut header = chunk.reader();
        let version = header.coded()?;
        let [parameter_count, parameters, sampler_count, samplers, flags] = header.words()?;
        let mut budget = limits::BYTECODE_RECORDS;
        let parameter = |record: &mut Reader<'_>| read_parameter(record, version, &mut budget);
        Ok(RootSignature {
            version,
            flags: RootFlags::from_bits_retain(flags),
            parameters: header.table(
                parameters,
                parameter_count,
                PARAMETER_WORDS * 4,
                parameter,
            )?,
            samplers: header.table(samplers, sampler_count, SAMPLER_WORDS * 4, read_sampler)?,
        })
    }

    /// Appends the chunk's data.
    pub fn write(&self, out: &mut Vec<u8>) {
        let mut out = Writer::new(out);
        out.reserve(6);
        let parameters = out.reserve(self.parameters.len() * PARAMETER_WORDS);
        let mut at = parameters;
        for parameter in &self.parameters {
            let payload = out.offset();
            let code = self.write_payload(&parameter.kind, &mut out);
            at = out.patch(at, &[code, parameter.visibility as u32, payload]);
        }
        let samplers = out.offset();
        for sampler in &self.samplers {
            out.words(&[sampler.filter]);
            out.words(&sampler.address.map(|mode| mode as u32));
            out.words(&[sampler.mip_lod_bias.to_bits(), sampler.max_anisotropy]);
            out.words(&[sampler.comparison as u32, sampler.border as u32]);
            out.words(&[sampler.min_lod.to_bits(), sampler.max_lod.to_bits()]);
            out.words(&[sampler.register, sampler.space, sampler.visibility as u32]);
        }
        let at = out.patch(0, &[self.version as u32, self.parameters.len() as u32, parameters]);
        out.patch(at, &[self.samplers.len() as u32, samplers, self.flags.bits()]);
    }

    /// A container that holds only this, as the `rootsig_*` profiles give.
    pub fn to_container(&self) -> Vec<u8> {
        let mut container = ContainerWriter::new();
        container.chunk(Tag::RTS0, |out| self.write(out));
        container.finish()
    }

    /// Returns the parameter's type.
    fn write_payload(&self, kind: &ParameterKind, out: &mut Writer<'_>) -> u32 {
        let flag_words = usize::from(self.version == RootVersion::V1_1);
        match *kind {
            ParameterKind::Table(ref ranges) => {
                out.words(&[ranges.len() as u32, out.offset() + 8]);
                for range in ranges {
                    out.words(&[range.kind as u32, range.count, range.register, range.space]);
                    out.words(&[range.flags.bits(), range.offset][1 - flag_words..]);
                }
                TABLE
            }
            ParameterKind::Constants { register, space, count } => {
                out.words(&[register, space, count]);
                CONSTANTS
            }
            ParameterKind::Descriptor { kind, register, space, flags } => {
                out.words(&[register, space, flags.bits()][..2 + flag_words]);
                DESCRIPTORS.iter().find(|row| row.1 == kind).map_or(u32::MAX, |row| row.0)
            }
        }
    }
}

fn read_flags(reader: &mut Reader<'_>, version: RootVersion) -> Result<DescriptorFlags> {
    let bits = if version == RootVersion::V1_1 { reader.u32()? } else { 0 };
    Ok(DescriptorFlags::from_bits_retain(bits))
}

fn read_parameter(
    record: &mut Reader<'_>,
    version: RootVersion,
    budget: &mut usize,
) -> Result<Parameter> {
    let (start, code, visibility) = (*record, record.u32()?, record.coded()?);
    let mut payload = start.at(record.u32()?);
    let [register, space] = payload.words()?;
    let kind = match (code, DESCRIPTORS.iter().find(|row| row.0 == code)) {
        (TABLE, _) => {
            let (count, ranges) = (register, space);
            let left = budget.checked_sub(count as usize);
            *budget = left.ok_or_else(|| start.past_limit("too many descriptor ranges"))?;
            let stride = if version == RootVersion::V1_1 { 24 } else { 20 };
            ParameterKind::Table(payload.table(ranges, count, stride, |range| {
                let (kind, [count, register, space]) = (range.coded()?, range.words()?);
                let flags = read_flags(range, version)?;
                Ok(Range { kind, count, register, space, flags, offset: range.u32()? })
            })?)
        }
        (CONSTANTS, _) => ParameterKind::Constants { register, space, count: payload.u32()? },
        (_, Some(&(_, kind))) => {
            let flags = read_flags(&mut payload, version)?;
            ParameterKind::Descriptor { kind, register, space, flags }
        }
        _ => return Err(start.error(format!("unknown type of root parameter {code}"))),
    };
    Ok(Parameter { kind, visibility })
}

fn read_sampler(record: &mut Reader<'_>) -> Result<StaticSampler> {
    Ok(StaticSampler {
        filter: record.u32()?,
        address: [record.coded()?, record.coded()?, record.coded()?],
        mip_lod_bias: f32::from_bits(record.u32()?),
        max_anisotropy: record.u32()?,
        comparison: record.coded()?,
        border: record.coded()?,
        min_lod: f32::from_bits(record.u32()?),
        max_lod: f32::from_bits(record.u32()?),
        register: record.u32()?,
        space: record.u32()?,
        visibility: record.coded()?,
    })
}
