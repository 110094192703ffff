//! Stand-ins for the intrinsics that compute shaders use, after AMD's instruction manuals.

use std::ops::Range;

use ash::vk::Format;

use super::{RawValue, ThreadGroup};
use crate::device::ResourceDesc;

type Words = [u32; 4];

/// The result of `llvm.amdgcn.NAME`, if there is a stand-in for it.
pub(super) fn call(
    group: &ThreadGroup,
    thread: usize,
    name: &str,
    args: &[RawValue],
) -> Option<Words> {
    let word = |at: usize| args[at][0];
    let float = |at: usize| f32::from_bits(word(at));
    let result = match name.split('.').collect::<Vec<_>>()[..] {
        ["s", "barrier"] => group.barrier.wait().is_leader().into(),
        ["wqm" | "readfirstlane", _] => word(0),
        ["mov", "dpp", _] => {
            group.shown.lock().unwrap()[thread] = word(0);
            group.barrier.wait();
            let neighbour = thread & !3 | (word(1) >> (2 * (thread & 3)) & 3) as usize;
            let seen = group.shown.lock().unwrap()[neighbour];
            group.barrier.wait();
            seen
        }
        ["rsq", "f32"] => float(0).sqrt().recip().to_bits(),
        ["fract", "f32"] => (float(0) - float(0).floor()).min(1f32.next_down()).to_bits(),
        ["cvt", "pkrtz"] => half(float(0)) | half(float(1)) << 16,
        ["ubfe", _] => word(0).wrapping_shr(word(1)) & !u32::MAX.wrapping_shl(word(2)),
        ["sbfe", _] => {
            let spare = 32 - word(2) % 32;
            ((word(0) as i32).wrapping_shr(word(1)).unbounded_shl(spare).unbounded_shr(spare))
                as u32
        }
        ["msad", "u8"] => {
            let bytes = word(0).to_le_bytes().into_iter().zip(word(1).to_le_bytes());
            let distances =
                bytes.filter(|&(_, reference)| reference != 0).map(|(a, b)| a.abs_diff(b));
            distances.fold(word(2), |sum, distance| sum.wrapping_add(distance.into()))
        }
        ref parts => return memory(&mut group.memory.lock().unwrap(), parts, args),
    };
    Some([result, 0, 0, 0])
}

/// Rounds towards zero.
fn half(value: f32) -> u32 {
    let magnitude = match value.abs() {
        it if it.is_nan() => 0x7e00,
        f32::INFINITY => 0x7c00,
        it if it < 2f32.powi(-14) => (it * 2f32.powi(24)) as u32,
        it => ((it.to_bits() >> 13) - ((127 - 15) << 10)).min(0x7bff),
    };
    value.to_bits() >> 16 & 0x8000 | magnitude
}

fn memory(all: &mut [ResourceDesc], name: &[&str], args: &[RawValue]) -> Option<Words> {
    let (kind, verb, rest) = match name {
        [kind, "buffer", verb, rest @ ..] | [kind @ "image", verb, rest @ ..] => {
            (*kind, *verb, rest)
        }
        _ => return None,
    };
    let values = match verb {
        "load" | "getresinfo" => 0,
        "store" => 1,
        "atomic" => 1 + usize::from(rest[0] == "cmpswap"),
        _ => return None,
    };
    let (values, place) = args.split_at(values);
    let place: Vec<u32> = place.iter().map(|slot| slot[0]).collect();
    let is_texel = kind == "image" || rest[0] == "format";
    // An image's descriptor follows its address, and a channel mask may come first.
    let resource = &mut all[place[if kind == "image" { place.len() - 3 } else { 0 }] as usize];
    let range = match kind {
        "image" if verb == "getresinfo" => return Some(size(resource, place[1])),
        "image" => {
            let address = &place[usize::from(verb != "atomic")..place.len() - 3];
            let (level, address) =
                if rest[0] == "mip" { address.split_last()? } else { (&0, address) };
            texel(resource, address, *level)
        }
        "struct" if is_texel => texel(resource, &place[1..2], 0),
        "struct" => texel(resource, &place[1..2], 0).and_then(|it| word_at(it, place[2])),
        _ => word_at(0..resource.data.len(), place[1]),
    };
    let one = if is_float(resource.format) { 1f32.to_bits() } else { 1 };
    let Some(words) = range.and_then(|range| resource.data.get_mut(range)) else {
        return Some([0; 4]);
    };
    let old = std::array::from_fn(|at| words.get(at).copied().unwrap_or([0, 0, 0, one][at]));
    match verb {
        "store" => words.copy_from_slice(&values[0][..words.len()]),
        "atomic" => words[0] = atomic(rest[0], old[0], values)?,
        _ => {}
    }
    Some(old)
}

fn is_float(format: Format) -> bool {
    matches!(format, Format::R32_SFLOAT | Format::R32G32_SFLOAT | Format::R32G32B32_SFLOAT)
}

fn word_at(within: Range<usize>, byte: u32) -> Option<Range<usize>> {
    let at = within.start + byte as usize / 4;
    within.contains(&at).then_some(at..at + 1)
}

/// The sizes along the three coordinates, and the number of levels.
fn size(resource: &ResourceDesc, level: u32) -> Words {
    let [x, y, z] = if level < resource.levels { resource.extent.edges(level) } else { [0; 3] };
    [x, y, z, resource.levels]
}

/// Where a texel is in the data, if it exists.
fn texel(resource: &ResourceDesc, address: &[u32], level: u32) -> Option<Range<usize>> {
    let [width, height, depth, _] = size(resource, level);
    let [x, y, z] = std::array::from_fn(|at| address.get(at).copied().unwrap_or(0));
    if x >= width || y >= height || z >= depth {
        return None;
    }
    let earlier: u32 =
        (0..level).map(|level| resource.extent.edges(level).iter().product::<u32>()).sum();
    let (index, words) =
        ((earlier + x + width * (y + height * z)) as usize, resource.texel_size as usize / 4);
    Some(index * words..(index + 1) * words)
}

fn atomic(name: &str, old: u32, values: &[RawValue]) -> Option<u32> {
    let value = values[0][0];
    Some(match name {
        "add" => old.wrapping_add(value),
        "and" => old & value,
        "or" => old | value,
        "xor" => old ^ value,
        "smin" => (old as i32).min(value as i32) as u32,
        "smax" => (old as i32).max(value as i32) as u32,
        "umin" => old.min(value),
        "umax" => old.max(value),
        "swap" => value,
        "cmpswap" if old == values[1][0] => value,
        "cmpswap" => old,
        _ => return None,
    })
}
