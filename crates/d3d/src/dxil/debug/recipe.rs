//! What a shader can be compiled from again, in its two forms: the part `SRCI`, and metadata of a module.

use ferrofx_base::limits;
use ferrofx_bitcode::{MetaId, Module};

use super::write_terminated;
use crate::bytes::Reader;
use crate::{Chunk, Result};

/// The sections of `SRCI`.
const CONTENTS: u16 = 0;
const NAMES: u16 = 1;
const ARGUMENTS: u16 = 2;
const SECTION_HEADER: usize = 8;
const NAME_HEADER: usize = 16;
const CONTENT_HEADER: usize = 12;
const ZLIB: u16 = 1;
const FASTEST_COMPRESSION: u8 = 1;

const FILES: &str = "dx.source.contents";
const DEFINES: &str = "dx.source.defines";
const MAIN_FILE: &str = "dx.source.mainFileName";
const WORDS: &str = "dx.source.args";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    /// The name and text of each. The main one is first.
    pub files: Vec<(String, Vec<u8>)>,
    /// Names without `-`, and values. Either may be empty.
    pub arguments: Vec<(String, String)>,
}

impl Recipe {
    /// The arguments as a command line has them.
    pub fn words(arguments: &[(String, String)]) -> impl Iterator<Item = String> {
        arguments.iter().flat_map(|(name, value)| {
            let name = (!name.is_empty()).then(|| format!("-{name}"));
            name.into_iter().chain((!value.is_empty()).then(|| value.clone()))
        })
    }

    /// Appends the data of `SRCI`.
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let (mut names, mut contents, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        for (name, text) in &self.files {
            let [name_size, text_size] = [name.len() + 1, text.len() + 1];
            put(
                &mut names,
                &[NAME_HEADER + name_size.next_multiple_of(4), 0, name_size, text_size],
            );
            write_terminated(name.as_bytes(), &mut names);
            put(&mut contents, &[CONTENT_HEADER + text_size.next_multiple_of(4), 0, text_size]);
            write_terminated(text, &mut contents);
        }
        for text in self.arguments.iter().flat_map(|(name, value)| [name, value]) {
            pairs.extend(text.bytes().chain([0]));
        }
        let packed = miniz_oxide::deflate::compress_to_vec_zlib(&contents, FASTEST_COMPRESSION);
        let mut heads: [Vec<u8>; 3] = Default::default();
        put(&mut heads[0], &[0, self.files.len()]);
        heads[0].extend(u16::try_from(names.len()).unwrap_or(u16::MAX).to_le_bytes());
        put(&mut heads[1], &[0, high_half(ZLIB), packed.len(), contents.len(), self.files.len()]);
        put(&mut heads[2], &[0, pairs.len(), self.arguments.len()]);
        let mut sections = Vec::new();
        for (head, (kind, body)) in
            heads.iter().zip([(NAMES, names), (CONTENTS, packed), (ARGUMENTS, pairs)])
        {
            let size = (SECTION_HEADER + head.len() + body.len()).next_multiple_of(4);
            let end = sections.len() + size;
            put(&mut sections, &[size, high_half(kind)]);
            sections.extend(head.iter().chain(&body));
            sections.resize(end, 0);
        }
        put(out, &[SECTION_HEADER + sections.len(), high_half(heads.len() as u16)]);
        out.extend(sections);
    }

    pub fn read(part: Chunk<'_>) -> Result<Recipe> {
        let (mut reader, mut recipe, mut texts) = (part.reader(), Recipe::default(), Vec::new());
        let [_, sections] = reader.words()?;
        for _ in 0..sections >> u16::BITS {
            let mut section = entry(&mut reader)?;
            match (section.u32()? >> u16::BITS) as u16 {
                NAMES => recipe.files = read_names(section)?,
                CONTENTS => texts = read_contents(section)?,
                ARGUMENTS => {
                    let [_, size, count] = section.words()?;
                    let mut words =
                        section.bytes(size as usize)?.split(|&byte| byte == 0).map(text);
                    let pairs = std::iter::from_fn(|| words.next().zip(words.next()));
                    recipe.arguments = pairs.take(count as usize).collect();
                }
                _ => {}
            }
        }
        recipe.files.iter_mut().zip(texts).for_each(|(file, text)| file.1 = text);
        Ok(recipe)
    }

    /// Adds it to a module. An empty one leaves what DXC's tools take to mean that the sources are in `SRCI`.
    pub(crate) fn encode(&self, module: &mut Module) {
        let table = &mut module.metadata;
        let mut node = |texts: &mut dyn Iterator<Item = &[u8]>| {
            let strings: Vec<_> = texts.map(|text| table.string(text)).collect();
            table.node(&strings)
        };
        let nameless = [Default::default()];
        let files = if self.files.is_empty() { &nameless[..] } else { &self.files };
        let contents: Vec<_> = files
            .iter()
            .map(|(name, text)| node(&mut [name.as_bytes(), text].into_iter()))
            .collect();
        let defines = self.arguments.iter().filter(|it| it.0 == "D");
        let defines = node(&mut defines.map(|it| it.1.as_bytes()));
        let main = node(&mut [files[0].0.as_bytes()].into_iter());
        let words: Vec<_> = Recipe::words(&self.arguments).collect();
        let words = node(&mut words.iter().map(String::as_bytes));
        for (name, nodes) in
            [(FILES, &contents[..]), (DEFINES, &[defines]), (MAIN_FILE, &[main]), (WORDS, &[words])]
        {
            table.set_named(name, nodes);
        }
    }

    /// The files in a module, and the words of its command line.
    pub fn decode(module: &Module) -> (Recipe, Vec<String>) {
        let table = &module.metadata;
        let bytes = |id: MetaId| table.as_bytes(id).unwrap_or_default();
        // Many entries could name one long text.
        let mut seen = rustc_hash::FxHashSet::default();
        let files = table.named(FILES).iter().map(|&it| [0, 1].map(|at| table.operand(it, at)));
        let mut room = limits::LISTING;
        let mut fits = |size: usize| room.checked_sub(size).map(|rest| room = rest).is_some();
        let files = files
            .filter(|&[name, _]| !bytes(name).is_empty() && seen.insert(name))
            .take_while(|&[_, contents]| fits(bytes(contents).len()))
            .map(|[name, contents]| (text(bytes(name)), bytes(contents).to_vec()))
            .collect();
        let words = table.named(WORDS).first().map_or(&[][..], |&it| table.operands(it));
        let words = words.iter().map(|&it| bytes(it)).take_while(|it| fits(it.len())).map(text);
        (Recipe { files, arguments: Vec::new() }, words.collect())
    }
}

fn put(out: &mut Vec<u8>, words: &[usize]) {
    out.extend(words.iter().flat_map(|&word| (word as u32).to_le_bytes()));
}

/// A word whose low half has flags, of which there are none.
fn high_half(value: u16) -> usize {
    usize::from(value) << u16::BITS
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The rest of something that starts with its whole size.
fn entry<'a>(reader: &mut Reader<'a>) -> Result<Reader<'a>> {
    let size = reader.u32()? as usize;
    reader.block(size.saturating_sub(size_of::<u32>()))
}

fn read_names(mut section: Reader<'_>) -> Result<Vec<(String, Vec<u8>)>> {
    let ([_, count], _) = (section.words()?, section.u16()?);
    let name = |_| {
        let mut entry = entry(&mut section)?;
        let [_, size, _] = entry.words()?;
        Ok((text(entry.bytes(size.saturating_sub(1) as usize)?), Vec::new()))
    };
    (0..count).map(name).collect()
}

fn read_contents(mut section: Reader<'_>) -> Result<Vec<Vec<u8>>> {
    let [_, form, size, whole_size, count] = section.words()?;
    let (place, stored) = (section, section.bytes(size as usize)?);
    let entries = match form as usize == high_half(ZLIB) {
        true if whole_size as usize > limits::LISTING => {
            return Err(
                place.past_limit(format!("the sources have more than {} bytes", limits::LISTING))
            );
        }
        true => {
            miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(stored, whole_size as usize)
                .map_err(|_| place.error("the compressed sources are damaged"))?
        }
        false => stored.to_vec(),
    };
    let mut entries = Reader::new(&entries, place.file_offset());
    let contents = |_| {
        let mut entry = entry(&mut entries)?;
        let [_, size] = entry.words()?;
        Ok(entry.bytes(size.saturating_sub(1) as usize)?.to_vec())
    };
    (0..count).map(contents).collect()
}
