//! Containers as lists of sections.

use std::ffi::{c_char, c_int};

use ferrofx::container::{self, Chunk, Tag};

use super::abi::{ContainerDescription, Section, ShaderCode};
use super::call::{Failure, LOG_ALL, call, copy, free, required, result_place};
use crate::raw;

const IGNORE_CHECKSUM: u32 = 1;

impl ContainerDescription {
    const EMPTY: Self = ContainerDescription {
        tag: [0; 4],
        checksum: [0; 16],
        version: 0,
        size: 0,
        section_count: 0,
        sections: std::ptr::null(),
    };

    /// `bytes` hold `chunks`, so they have a whole header.
    fn of(bytes: &[u8], chunks: &[Chunk<'_>]) -> Self {
        let section = |chunk: &Chunk<'_>| Section {
            tag: chunk.tag.0,
            data: ShaderCode { bytes: chunk.data.as_ptr(), size: chunk.data.len() },
        };
        let sections: Vec<_> = chunks.iter().map(section).collect();
        let (words, _) = bytes.as_chunks::<4>();
        ContainerDescription {
            tag: words[0],
            checksum: std::array::from_fn(|index| bytes[4 + index]),
            version: u32::from_le_bytes(words[5]),
            size: u32::from_le_bytes(words[6]) as usize,
            section_count: sections.len(),
            sections: copy(&sections, 0),
        }
    }
}

exports! {
    fn vkd3d_shader_parse_dxbc(
        code: *const ShaderCode, flags: u32, description: *mut ContainerDescription, messages: *mut *mut c_char,
    ) -> c_int {
        call(messages, LOG_ALL, |_| {
            let description = result_place(description, ContainerDescription::EMPTY)?;
            let bytes = required(code)?.bytes();
            let chunks = match flags & IGNORE_CHECKSUM {
                0 => container::chunks(bytes),
                _ => container::chunks_ignoring_checksum(bytes),
            };
            *description = ContainerDescription::of(bytes, &chunks.map_err(Failure::of_argument)?);
            Ok(())
        })
    }

    fn vkd3d_shader_free_dxbc(description: *mut ContainerDescription) {
        if !description.is_null() {
            free(description.replace(ContainerDescription::EMPTY).sections);
        }
    }

    fn vkd3d_shader_serialize_dxbc(
        count: usize, sections: *const Section, code: *mut ShaderCode, messages: *mut *mut c_char,
    ) -> c_int {
        call(messages, LOG_ALL, |_| {
            let code = result_place(code, ShaderCode::EMPTY)?;
            let chunks = raw::slice(sections, count).iter().map(|it| Chunk { tag: Tag(it.tag), data: it.data.bytes() });
            *code = ShaderCode::copied(&container::from_chunks(chunks));
            Ok(())
        })
    }
}
