//! Compiled effects: `fx_2_0` in [`fx2`], the later three in [`fx4`], and the code of their
//! expressions.
//!
//! Both formats are a pool of names, types and values, then a tree of records that point into it.

pub mod expression;
pub mod fx2;
pub mod fx4;
mod pool;
mod text;
pub mod texture_shader;

use ferrofx_base::limits;

use ferrofx_base::{Code, Diagnostic, Span};

use crate::bytes::Reader;
use crate::{Container, Result, Tag, listing};

/// Whether the bytes start as an effect without a container does.
pub fn is_bare_effect(bytes: &[u8]) -> bool {
    let tag = bytes.first_chunk().map(|&tag| u32::from_le_bytes(tag));
    tag.is_some_and(|tag| tag == fx2::TAG || fx4::Version::from_tag(tag).is_some())
}

/// For whatever takes only a single shader that a device runs.
pub fn refuse(bytes: &[u8]) -> Result<()> {
    let what = match bytes {
        _ if texture_shader::is_texture_shader(bytes) => "a texture shader",
        _ if is_bare_effect(bytes) => "an effect",
        _ => return Ok(()),
    };
    let message = format!("this is {what}, which can be listed, but not translated or reflected");
    Err(Diagnostic::error(Code::NotImplemented, Span::NONE, message))
}

/// Lists an effect or a texture shader, or gives nothing if the bytes are something else.
pub fn list(bytes: &[u8], options: &listing::Request) -> Option<Result<String>> {
    if bytes.starts_with(&fx2::TAG.to_le_bytes()) {
        return Some(fx2::Effect::read(bytes).and_then(|effect| effect.listing(options)));
    } else if texture_shader::is_texture_shader(bytes) {
        return Some(texture_shader::list(bytes));
    }
    let is_effect = is_bare_effect(bytes)
        || Container::read(bytes).is_ok_and(|container| container.find(&[Tag::FX10]).is_some());
    is_effect.then(|| fx4::Effect::read(bytes)?.listing(options))
}

/// Reads `count` records, each of at least a word, so a false count runs out of bytes.
fn repeat<T>(count: u32, mut read: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
    (0..count).map(|_| read()).collect()
}

/// Reads bytes after their length, and the padding after them.
fn counted<'a>(at: &mut Reader<'a>) -> Result<Reader<'a>> {
    let len = at.u32()? as usize;
    let block = at.block(len)?;
    at.bytes((len.next_multiple_of(4) - len).min(at.remaining()))?;
    Ok(block)
}

fn rest(mut at: Reader<'_>) -> Result<Vec<u8>> {
    at.bytes(at.remaining()).map(<[u8]>::to_vec)
}

/// Bounds what a reader makes, as many records may point to one large thing.
#[derive(Default)]
struct Budget(usize);

impl Budget {
    fn spend(&mut self, at: &Reader<'_>, bytes: usize) -> Result<()> {
        const RECORD: usize = 64;
        self.0 = self.0.saturating_add(bytes).saturating_add(RECORD);
        match limits::EFFECT_BYTES {
            limit if self.0 > limit => {
                Err(at.past_limit(format!("its parts are over {limit} bytes")))
            }
            _ => Ok(()),
        }
    }

    fn words(&mut self, at: &mut Reader<'_>, count: u32) -> Result<Vec<u32>> {
        let (words, _) = at.bytes((count as usize).saturating_mul(4))?.as_chunks();
        self.spend(at, words.len() * 4)?;
        Ok(words.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }
}

fn check_depth(at: &Reader<'_>, depth: usize) -> Result<()> {
    match limits::BYTECODE_TYPE_DEPTH {
        limit if depth > limit => {
            Err(at.past_limit(format!("records are nested over {limit} deep")))
        }
        _ => Ok(()),
    }
}
