//! Root signatures as C structures. Versions 1.0 and 1.1 differ only in that ranges and root
//! descriptors have a word of flags, so those are read as words.

use std::ffi::{c_char, c_int};

use ferrofx::root_signature::{self, *};

use super::abi::ShaderCode;
use super::call::{Failure, LOG_ALL, Outcome, call, copy, free, required, result_place};
use crate::raw;

const TABLE: u32 = 0;
const CONSTANTS: u32 = 1;
const DESCRIPTORS: [(u32, RangeKind); 3] =
    [(2, RangeKind::Cbv), (3, RangeKind::Srv), (4, RangeKind::Uav)];

/// A count, then a pointer.
#[derive(Clone, Copy)]
#[repr(C)]
struct Run<T> {
    count: u32,
    first: *const T,
}

#[derive(Clone, Copy)]
#[repr(C)]
union Contents {
    /// The count is of ranges, each of [`range_words`].
    table: Run<u32>,
    /// A register, a space, and a count or flags.
    words: [u32; 3],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct RootParameter {
    kind: u32,
    contents: Contents,
    visibility: u32,
}

type SamplerWords = [u32; 13];

#[repr(C)]
struct Description {
    version: u32,
    parameters: Run<RootParameter>,
    samplers: Run<SamplerWords>,
    flags: u32,
}

impl<T: Copy> Run<T> {
    const EMPTY: Self = Run { count: 0, first: std::ptr::null() };

    fn copied(count: usize, items: &[T]) -> Self {
        if items.is_empty() {
            Self::EMPTY
        } else {
            Run { count: count as u32, first: copy(items, 0) }
        }
    }

    unsafe fn items<'a>(self, each: usize) -> &'a [T] {
        // SAFETY: the caller promises `count` records of `each` items that outlive `'a`.
        unsafe { raw::slice(self.first, self.count as usize * each) }
    }
}

fn range_words(version: RootVersion) -> usize {
    if version == RootVersion::V1_0 { 5 } else { 6 }
}

fn decode<T: Coded>(code: u32) -> Outcome<T> {
    T::from_code(code).ok_or_else(|| Failure::argument(format!("unknown {} {code}", T::WHAT)))
}

impl Description {
    const EMPTY: Self =
        Description { version: 0, parameters: Run::EMPTY, samplers: Run::EMPTY, flags: 0 };

    fn of(signature: &RootSignature) -> Description {
        let parameters: Vec<_> = signature
            .parameters
            .iter()
            .map(|it| RootParameter::of(it, signature.version))
            .collect();
        let samplers: Vec<_> = signature.samplers.iter().map(sampler_words).collect();
        Description {
            version: signature.version as u32,
            parameters: Run::copied(parameters.len(), &parameters),
            samplers: Run::copied(samplers.len(), &samplers),
            flags: signature.flags.bits(),
        }
    }

    unsafe fn read(&self) -> Outcome<RootSignature> {
        let version = decode(self.version)?;
        // SAFETY: a description has as many parameters and samplers as it says.
        let (parameters, samplers) = unsafe { (self.parameters.items(1), self.samplers.items(1)) };
        Ok(RootSignature {
            version,
            flags: RootFlags::from_bits_retain(self.flags),
            parameters: parameters
                .iter()
                // SAFETY: the parameter is laid out for the description's version.
                .map(|it| unsafe { it.read(version) })
                .collect::<Outcome<_>>()?,
            samplers: samplers.iter().map(read_sampler).collect::<Outcome<_>>()?,
        })
    }
}

impl RootParameter {
    fn of(parameter: &Parameter, version: RootVersion) -> RootParameter {
        let (kind, contents) = match &parameter.kind {
            ParameterKind::Table(ranges) => {
                let words = ranges.iter().flat_map(|range| {
                    let head = [
                        range.kind as u32,
                        range.count,
                        range.register,
                        range.space,
                        range.flags.bits(),
                    ];
                    head.into_iter().take(range_words(version) - 1).chain([range.offset])
                });
                (TABLE, Contents { table: Run::copied(ranges.len(), &words.collect::<Vec<_>>()) })
            }
            &ParameterKind::Constants { register, space, count } => {
                (CONSTANTS, Contents { words: [register, space, count] })
            }
            &ParameterKind::Descriptor { kind, register, space, flags } => {
                let code =
                    DESCRIPTORS.iter().find(|row| row.1 == kind).map_or(u32::MAX, |row| row.0);
                (code, Contents { words: [register, space, flags.bits()] })
            }
        };
        RootParameter { kind, contents, visibility: parameter.visibility as u32 }
    }

    unsafe fn read(&self, version: RootVersion) -> Outcome<Parameter> {
        // SAFETY: any bits are a `u32`, and only the words of this kind and version are asked for.
        let word = |index: usize| unsafe { self.contents.words[index] };
        let flags = |bits: &dyn Fn() -> u32| match version {
            RootVersion::V1_0 => DescriptorFlags::empty(),
            RootVersion::V1_1 => DescriptorFlags::from_bits_retain(bits()),
        };
        let range = |words: &[u32]| {
            let (count, register, space, offset) =
                (words[1], words[2], words[3], words[words.len() - 1]);
            Ok(Range {
                kind: decode(words[0])?,
                count,
                register,
                space,
                flags: flags(&|| words[4]),
                offset,
            })
        };
        let kind = match (self.kind, DESCRIPTORS.iter().find(|row| row.0 == self.kind)) {
            (TABLE, _) => {
                // SAFETY: the kind says that the union holds a table, whose ranges have this
                // version's size.
                let words = unsafe { self.contents.table.items(range_words(version)) };
                ParameterKind::Table(
                    words.chunks(range_words(version)).map(range).collect::<Outcome<_>>()?,
                )
            }
            (CONSTANTS, _) => {
                ParameterKind::Constants { register: word(0), space: word(1), count: word(2) }
            }
            (_, Some(&(_, kind))) => ParameterKind::Descriptor {
                kind,
                register: word(0),
                space: word(1),
                flags: flags(&|| word(2)),
            },
            (other, None) => {
                return Err(Failure::argument(format!("unknown kind of root parameter {other}")));
            }
        };
        Ok(Parameter { kind, visibility: decode(self.visibility)? })
    }
}

fn sampler_words(it: &StaticSampler) -> SamplerWords {
    let [u, v, w] = it.address.map(|mode| mode as u32);
    let [bias, min_lod, max_lod] = [it.mip_lod_bias, it.min_lod, it.max_lod].map(f32::to_bits);
    let (comparison, border, visibility) =
        (it.comparison as u32, it.border as u32, it.visibility as u32);
    [
        it.filter,
        u,
        v,
        w,
        bias,
        it.max_anisotropy,
        comparison,
        border,
        min_lod,
        max_lod,
        it.register,
        it.space,
        visibility,
    ]
}

fn read_sampler(words: &SamplerWords) -> Outcome<StaticSampler> {
    let [
        filter,
        u,
        v,
        w,
        bias,
        max_anisotropy,
        comparison,
        border,
        min_lod,
        max_lod,
        register,
        space,
        visibility,
    ] = *words;
    Ok(StaticSampler {
        filter,
        address: [decode(u)?, decode(v)?, decode(w)?],
        mip_lod_bias: f32::from_bits(bias),
        max_anisotropy,
        comparison: decode(comparison)?,
        border: decode(border)?,
        min_lod: f32::from_bits(min_lod),
        max_lod: f32::from_bits(max_lod),
        register,
        space,
        visibility: decode(visibility)?,
    })
}

exports! {
    fn vkd3d_shader_parse_root_signature(
        code: *const ShaderCode, description: *mut Description, messages: *mut *mut c_char,
    ) -> c_int {
        call(messages, LOG_ALL, |_| {
            let description = result_place(description, Description::EMPTY)?;
            let signature = root_signature::read(required(code)?.bytes());
            *description = Description::of(&signature.map_err(Failure::of_argument)?);
            Ok(())
        })
    }

    fn vkd3d_shader_serialize_root_signature(
        description: *const Description, code: *mut ShaderCode, messages: *mut *mut c_char,
    ) -> c_int {
        call(messages, LOG_ALL, |_| {
            let code = result_place(code, ShaderCode::EMPTY)?;
            let signature = required(description)?.read()?;
            *code = ShaderCode::copied(&root_signature::write(&signature).map_err(Failure::of_argument)?);
            Ok(())
        })
    }

    fn vkd3d_shader_convert_root_signature(result: *mut Description, version: u32, source: *const Description) -> c_int {
        call(std::ptr::null_mut(), LOG_ALL, |_| {
            let (signature, version) = (required(source)?.read()?, decode(version)?);
            if signature.version == version {
                return Err(Failure::argument("the root signature has this version already"));
            }
            *result_place(result, Description::EMPTY)? = Description::of(&signature.converted(version));
            Ok(())
        })
    }

    fn vkd3d_shader_free_root_signature(description: *mut Description) {
        if !description.is_null() {
            let Description { parameters, samplers, .. } = description.replace(Description::EMPTY);
            let tables = parameters.items(1).iter().filter(|parameter| parameter.kind == TABLE);
            tables.for_each(|table| free(table.contents.table.first));
            free(parameters.first);
            free(samplers.first);
        }
    }
}
