//! Internal to ferrofx: the sets of shaders that `D3DCompressShaders` and `fxc /compress` make.
//!
//! Uses `base` and `d3d`. It stands beside the compiler, which then needs no codec.
//!
//! A set is a header and then a [`cabinet`], with a file for each chunk of each shader. The file's name is `S`, the
//! chunk's tag, and the shader's number in base 64 from `!` on, lowest digit first. What is no container is one file
//! with the tag `0000`. Microsoft's reader gives a shader's chunks in the reverse of their files' order, so they are
//! written backwards here, and both readers give back the same bytes that went in.

mod cabinet;

use ferrofx_base::Diagnostic;
use ferrofx_d3d::bytes::{Reader, Writer};
use ferrofx_d3d::{Chunk, Container, Result, Tag};

use self::cabinet::{Cabinet, File};

const MAGIC: u32 = u32::from_le_bytes(*b"BSCD");
const VERSION: u32 = 0x0001_0001;
const HEADER_WORDS: usize = 8;
const WHOLE: Tag = Tag(*b"0000");
const FIRST_DIGIT: u8 = b'!';
const DIGIT_BITS: usize = 6;

/// Which chunks of a container a set holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    All,
    AllButReflection,
}

pub fn compress(shaders: &[&[u8]], keep: Keep) -> Result<Vec<u8>> {
    let mut files = Vec::new();
    for (number, &shader) in shaders.iter().enumerate() {
        if !Container::is_container(shader) {
            files.push((file_name(WHOLE, number), shader));
            continue;
        }
        let chunks = Container::read(shader)?.chunks.into_iter().rev();
        let kept =
            chunks.filter(|it| keep == Keep::All || ![Tag::RDEF, Tag::STAT].contains(&it.tag));
        for Chunk { tag, data, offset } in kept {
            if tag == WHOLE || tag.0.contains(&0) {
                return Err(Diagnostic::malformed(
                    offset,
                    format!("a set cannot hold a chunk `{tag:?}`"),
                ));
            }
            files.push((file_name(tag, number), data));
        }
    }
    let mut set = Vec::new();
    Writer::new(&mut set).words(&[MAGIC, VERSION, 0, shaders.len() as u32, 0, 0, 0, 0]);
    cabinet::write(&files, &mut set).map(|()| set)
}

fn file_name(tag: Tag, number: usize) -> Vec<u8> {
    let rests =
        std::iter::successors(Some(number), |rest| Some(rest >> DIGIT_BITS).filter(|&it| it > 0));
    let digits = rests.map(|rest| FIRST_DIGIT + (rest % (1 << DIGIT_BITS)) as u8);
    [b'S'].into_iter().chain(tag.0).chain(digits).collect()
}

fn parse_name(name: &[u8]) -> Option<(Tag, usize)> {
    let (&tag, digits) = name.strip_prefix(b"S")?.split_first_chunk()?;
    let add = |number: usize, digit: &u8| {
        number.checked_mul(1 << DIGIT_BITS)?.checked_add(digit.checked_sub(FIRST_DIGIT)?.into())
    };
    Some((Tag(tag), digits.iter().rev().try_fold(0, add)?))
}

/// A set that is being read. It unpacks only what holds the shaders that are asked for.
pub struct Set<'a> {
    cabinet: Cabinet<'a>,
    /// The files of each shader.
    shaders: Vec<Vec<(Tag, File<'a>)>>,
}

impl<'a> Set<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Set<'a>> {
        let mut reader = Reader::new(bytes, 0);
        if !bytes.starts_with(&MAGIC.to_le_bytes()) {
            return Err(reader.error("this is no set of compressed shaders"));
        }
        let [_, _, _, count, ..] = reader.words::<HEADER_WORDS>()?;
        let count = u16::try_from(count).map_err(|_| reader.error("a set has too many shaders"))?;
        let (cabinet, files) = Cabinet::read(reader.block(reader.remaining())?)?;
        let mut shaders = vec![Vec::new(); count.into()];
        for file in files.into_iter().rev() {
            let found = parse_name(file.name)
                .and_then(|(tag, number)| Some((tag, shaders.get_mut(number)?)));
            let (tag, own) =
                found.ok_or_else(|| Diagnostic::malformed(file.place, "a file is of no shader"))?;
            own.push((tag, file));
        }
        Ok(Set { cabinet, shaders })
    }

    pub fn count(&self) -> usize {
        self.shaders.len()
    }

    /// None past the last.
    pub fn shader(&mut self, number: usize) -> Result<Option<Vec<u8>>> {
        let Some(files) = self.shaders.get(number) else { return Ok(None) };
        let contents = files.iter().map(|(_, file)| self.cabinet.content(file));
        let mut contents = contents.collect::<Result<Vec<_>>>()?;
        if let [(WHOLE, _)] = files[..] {
            return Ok(contents.pop());
        }
        let chunks = files.iter().zip(&contents).map(|(&(tag, _), data)| Chunk::new(tag, data));
        Ok(Some(Container { chunks: chunks.collect() }.write()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn container(chunks: &[(Tag, &[u8])]) -> Vec<u8> {
        Container { chunks: chunks.iter().map(|&(tag, data)| Chunk::new(tag, data)).collect() }
            .write()
    }

    #[test]
    fn each_shader_comes_back_as_it_was() {
        let long: Vec<u8> = (0..300_000u32).map(|at| (at % 251) as u8).collect();
        let mut shaders =
            vec![container(&[(Tag::RDEF, b"names"), (Tag::SHEX, &long), (Tag::PRIV, b"")])];
        shaders.extend((0..70).map(|number| format!("no container {number}").into_bytes()));
        let all = Vec::from_iter(shaders.iter().map(Vec::as_slice));
        let bytes = compress(&all, Keep::All).unwrap();
        assert!(bytes.len() < long.len() / 10);
        let mut set = Set::read(&bytes).unwrap();
        for number in [70, 0, 64, 71] {
            assert_eq!(set.shader(number).unwrap().as_ref(), shaders.get(number));
        }
        let lean = compress(&all[..1], Keep::AllButReflection).unwrap();
        let expected = container(&[(Tag::SHEX, &long), (Tag::PRIV, b"")]);
        assert_eq!(Set::read(&lean).unwrap().shader(0).unwrap(), Some(expected));
    }

    #[test]
    fn names_are_microsofts() {
        assert_eq!(file_name(Tag::ISGN, 0), b"SISGN!");
        assert_eq!(file_name(WHOLE, 299), b"S0000L%");
    }

    #[test]
    fn damage_is_an_error() {
        let bytes = compress(&[b"a shader of Direct3D 9"], Keep::All).unwrap();
        let read = |bytes: &[u8]| Set::read(bytes).and_then(|mut set| set.shader(0));
        assert!((0..bytes.len()).all(|length| read(&bytes[..length]).is_err()));
        let mut changed = bytes.clone();
        *changed.last_mut().unwrap() ^= 1;
        assert!(read(&changed).unwrap_err().message.contains("checksum"));
    }
}
