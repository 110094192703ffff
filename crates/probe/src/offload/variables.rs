//! The descriptors that a SPIR-V module declares, read from its words as a host that has only the file must.

use std::collections::HashMap;

use ash::vk::DescriptorType;
use spirv::{Decoration, Dim, Op, StorageClass};

const HEADER_WORDS: usize = 5;

pub struct Variable {
    pub id: u32,
    pub name: String,
    pub set: u32,
    pub binding: u32,
    pub ty: DescriptorType,
    /// `None` if it is unbounded.
    pub length: Option<u32>,
    /// Whether it is an image of 64-bit integers.
    pub is_wide: bool,
    /// Where its set and its binding are among the words.
    places: [usize; 2],
}

impl Variable {
    /// Moves it to a binding of set 0.
    pub fn rebind(&self, words: &mut [u32], binding: u32) {
        (words[self.places[0]], words[self.places[1]]) = (0, binding);
    }
}

#[derive(Default)]
struct Definitions<'a> {
    /// The operation and operands that make each type and constant.
    globals: HashMap<u32, (Op, &'a [u32])>,
    names: HashMap<u32, String>,
    /// The place of the word after each decoration.
    decorations: HashMap<(u32, Decoration), usize>,
}

pub fn variables(words: &[u32]) -> Vec<Variable> {
    let (mut seen, mut found, mut at) = (Definitions::default(), Vec::new(), HEADER_WORDS);
    while let Some(&head) = words.get(at) {
        let end = (at + (head as usize >> 16).max(1)).min(words.len());
        match (Op::from_u32(head & 0xffff), &words[at + 1..end]) {
            (Some(Op::Function), _) => break,
            (Some(Op::Name), [id, text @ ..]) => {
                let bytes =
                    text.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
                seen.names.insert(*id, bytes.map(char::from).collect());
            }
            (Some(Op::Decorate), &[id, decoration, ..]) => {
                seen.decorations
                    .extend(Decoration::from_u32(decoration).map(|it| ((id, it), at + 3)));
            }
            (Some(Op::Variable), &[pointer, id, class, ..]) => {
                found.extend(seen.variable(words, pointer, id, class))
            }
            (Some(op @ Op::Constant), [_, id, rest @ ..]) | (Some(op), [id, rest @ ..])
                if op == Op::Constant || is_type(op) =>
            {
                seen.globals.insert(*id, (op, rest));
            }
            _ => {}
        }
        at = end;
    }
    found
}

fn is_type(op: Op) -> bool {
    (Op::TypeVoid as u32..=Op::TypePointer as u32).contains(&(op as u32))
        || op == Op::TypeAccelerationStructureKHR
}

impl Definitions<'_> {
    fn variable(&self, words: &[u32], pointer: u32, id: u32, class: u32) -> Option<Variable> {
        let place = |decoration| self.decorations.get(&(id, decoration)).copied();
        let places = [place(Decoration::DescriptorSet)?, place(Decoration::Binding)?];
        let (mut element, mut length) = (self.globals.get(&pointer)?.1[1], Some(1));
        let ty = loop {
            match *self.globals.get(&element)? {
                (Op::TypeArray, &[inner, count]) => {
                    (element, length) =
                        (inner, length.and_then(|it| Some(it * self.globals.get(&count)?.1[0])));
                }
                (Op::TypeRuntimeArray, &[inner]) => (element, length) = (inner, None),
                (Op::TypeSampler, _) => break DescriptorType::SAMPLER,
                (Op::TypeSampledImage, _) => break DescriptorType::COMBINED_IMAGE_SAMPLER,
                (Op::TypeAccelerationStructureKHR, _) => {
                    break DescriptorType::ACCELERATION_STRUCTURE_KHR;
                }
                (Op::TypeImage, &[_, dimension, _, _, _, sampled, ..]) => {
                    break match (dimension == Dim::DimBuffer as u32, sampled == 1) {
                        (true, true) => DescriptorType::UNIFORM_TEXEL_BUFFER,
                        (true, false) => DescriptorType::STORAGE_TEXEL_BUFFER,
                        (false, true) => DescriptorType::SAMPLED_IMAGE,
                        (false, false) => DescriptorType::STORAGE_IMAGE,
                    };
                }
                _ if class == StorageClass::StorageBuffer as u32
                    || self.decorations.contains_key(&(element, Decoration::BufferBlock)) =>
                {
                    break DescriptorType::STORAGE_BUFFER;
                }
                _ => break DescriptorType::UNIFORM_BUFFER,
            }
        };
        let is_wide = match self.globals[&element] {
            (Op::TypeImage, [texel, ..]) => self.globals.get(texel)?.1[0] == u64::BITS,
            _ => false,
        };
        let name = self.names.get(&id).cloned().unwrap_or_default();
        Some(Variable {
            id,
            is_wide,
            name,
            set: words[places[0]],
            binding: words[places[1]],
            ty,
            length,
            places,
        })
    }
}
