//! A shader's PDB, with the streams that Microsoft's compiler gives it.
//!
//! The shader is one module, with one section of code and one procedure. Nothing in the file depends on the time or the
//! machine: its identity is a hash of its contents.

mod hash;
mod lines;
mod read;
mod read_types;
mod record;
mod symbols;
mod types;

use ferrofx_base::IdVec;
use md5::{Digest, Md5};
pub use read::{Annotations, Mapping};
pub use types::LARGEST_TYPE;

use self::hash::Names;
use self::lines::CODE_SECTION;
use self::record::{NAMES_STREAM, Put, SOURCE_STREAMS, symbol, table};
use self::types::Types;
use super::{CallId, DebugInfo, FileId, msf};

/// The numbers of the streams. Up to `Ids` they are fixed.
#[derive(Clone, Copy)]
enum Stream {
    Info = record::stream::INFO as isize,
    Types,
    Modules,
    Ids,
    /// Empty. RenderDoc looks for a container here.
    LinkInfo,
    Names,
    SourceIndex,
    Module,
    TypeHashes,
    IdHashes,
    Sections,
    Globals,
    Publics,
    GlobalSymbols,
    FirstSource,
}

const INFO_VERSION: u32 = 20_000_404;
/// The feature that says that there is a stream of ids.
const HAS_IDS: u32 = 20_140_508;
const MODULES_VERSION: u32 = 19_990_903;
const CONTRIBUTIONS_VERSION: u32 = 0xeffe_0000 + 19_970_605;
const SOURCES_VERSION: u32 = 19_980_827;
/// The version of the format, 14.20, with the bit that marks this way of giving it.
const TOOLS_VERSION: u16 = 0x8e14;
const AGE: u32 = 1;
/// The section holds code, and can be read and run.
const CODE_FLAGS: u32 = 0x6000_0020;
const MD5: u8 = 1;

impl DebugInfo<'_> {
    /// The data of an `SPDB` chunk, which is also a `.pdb` file.
    pub fn to_pdb(&self) -> Vec<u8> {
        let mut streams = vec![Vec::new(); Stream::FirstSource as usize];
        let mut put = |stream: Stream, bytes: Vec<u8>| streams[stream as usize] = bytes;
        let (types, rows, sources) = (Types::of(self), lines::rows(self), self.sources());
        let [records, hashes] = types.types.streams(Stream::TypeHashes as u16);
        put(Stream::Types, records);
        put(Stream::TypeHashes, hashes);
        let [records, hashes] = types.ids.streams(Stream::IdHashes as u16);
        put(Stream::Ids, records);
        put(Stream::IdHashes, hashes);

        let (mut module, entry) = symbols::write(self, &types, &rows);
        let symbol_bytes = module.len();
        lines::write_table(&mut module, table::FILES, |out| out.extend(&sources.table));
        lines::write_lines(&mut module, &rows[CallId(0)], &sources.offsets, self.code_size);
        lines::write_inlinees(&mut module, &self.functions, &sources.offsets);
        put(
            Stream::Modules,
            self.modules(symbol_bytes as u32, (module.len() - symbol_bytes) as u32),
        );
        let global_references = 0;
        module.words(&[global_references]);
        put(Stream::Module, module);

        let (mut globals, mut publics, mut sections) =
            (Vec::new(), Vec::new(), b"D3DSHDR\0".to_vec());
        let reference = globals.record(symbol::PROCEDURE_REFERENCE, |out| {
            out.words(&[0, entry]).halves(&[1]).name(&self.entry)
        });
        let no_symbols = hash::symbol_index(None);
        publics.words(&[no_symbols.len() as u32]).words(&[0; 6]).extend(no_symbols);
        sections.words(&[self.code_size]).words(&[0; 6]).words(&[CODE_FLAGS]);
        put(Stream::GlobalSymbols, globals);
        put(Stream::Globals, hash::symbol_index(Some((&self.entry, reference))));
        put(Stream::Publics, publics);
        put(Stream::Sections, sections);
        put(Stream::Names, sources.names.write());
        put(Stream::SourceIndex, sources.index);

        // The module has the hash of each source.
        let identity = streams.iter().fold(Md5::new(), Md5::chain_update).finalize().into();
        streams[Stream::Info as usize] = info(identity, &sources.streams);
        let texts = sources.streams.iter().map(|source| source.1);
        msf::write(&Vec::from_iter(streams.iter().map(Vec::as_slice).chain(texts)))
    }

    fn sources(&self) -> Sources<'_> {
        let (mut names, mut entries) = (Names::new(), Vec::new());
        let (mut table, mut offsets, mut streams) = (Vec::new(), IdVec::default(), Vec::new());
        let no_object = names.add("");
        for file in self.files.iter() {
            let name = names.add(&file.name);
            offsets.push(table.len() as u32);
            table.words(&[name]);
            let Some(text) = file.text else {
                table.words(&[0]);
                continue;
            };
            // RenderDoc takes each source to have a page.
            let text = if text.is_empty() { b"\n" } else { text };
            let digest = Md5::digest(text);
            table.extend([digest.len() as u8, MD5].into_iter().chain(digest));
            table.pad();
            let lower = file.name.to_ascii_lowercase();
            let key = if lower == file.name { name } else { names.add(&lower) };
            let (size, length, crc) = (40, text.len() as u32, hash::crc(text));
            let entry = [key, size, SOURCES_VERSION, crc, length, name, no_object, key, 0, 0, 0];
            entries.push((key, entry));
            streams.push((format!("{SOURCE_STREAMS}{lower}"), text));
        }
        let mut index = Vec::new();
        hash::write_map(index.words(&[SOURCES_VERSION, 0, 0, 0, AGE]).words(&[0; 11]), &entries);
        index.patch(4, index.len() as u32);
        Sources { names, table, offsets, index, streams }
    }

    /// The list of modules, with their sections and files.
    fn modules(&self, symbol_bytes: u32, table_bytes: u32) -> Vec<u8> {
        let [mut module, mut contributions, mut map, mut files, mut extras] = Default::default();
        let listed = &self.files.as_slice()[..self.files.len().min(u16::MAX.into())];
        let (count, size) = (listed.len() as u16, self.code_size);
        let contribution = [CODE_SECTION.into(), 0, size, CODE_FLAGS, 0, 0, 0];
        Vec::words(&mut module, &[0]).words(&contribution).halves(&[0, Stream::Module as u16]);
        module.words(&[symbol_bytes, 0, table_bytes, count.into(), 0, 0, 0]);
        module.name(&self.entry).name("none").pad();
        contributions.words(&[CONTRIBUTIONS_VERSION]).words(&contribution);

        // The code's segment, and then the one of absolute addresses.
        map.halves(&[2, 2]);
        for (flags, section, size) in [(0x0007, CODE_SECTION, size), (0x0208, 0, u32::MAX)] {
            map.halves(&[flags, 0, 0, section, u16::MAX, u16::MAX]).words(&[0, size]);
        }

        let mut names = Vec::new();
        files.halves(&[1, count, 0, count]);
        for file in listed {
            files.words(&[names.len() as u32]);
            names.name(&file.name);
        }
        files.append(names.pad());

        let (mut optional, section_headers) = ([u16::MAX; 11], 5);
        optional[section_headers] = Stream::Sections as u16;
        extras.halves(&optional);
        let editable_names = Names::new().write();

        let mut out = Vec::new();
        out.words(&[u32::MAX, MODULES_VERSION, AGE])
            .halves(&[Stream::Globals as u16, TOOLS_VERSION]);
        out.halves(&[Stream::Publics as u16, 0, Stream::GlobalSymbols as u16, 0]);
        out.words(&[&module, &contributions, &map, &files].map(|part| part.len() as u32));
        out.words(&[0, 0, extras.len() as u32, editable_names.len() as u32, 0, 0]);
        [out, module, contributions, map, files, editable_names, extras].concat()
    }
}

struct Sources<'a> {
    names: Names,
    /// The module's table of files, and the offset of each there.
    table: Vec<u8>,
    offsets: IdVec<FileId, u32>,
    index: Vec<u8>,
    /// The name and contents of each text's stream.
    streams: Vec<(String, &'a [u8])>,
}

/// The PDB's identity, and the names of its streams.
fn info(identity: [u8; 16], sources: &[(String, &[u8])]) -> Vec<u8> {
    let fixed = [
        ("/LinkInfo", Stream::LinkInfo as u32),
        (NAMES_STREAM, Stream::Names as u32),
        ("/src/headerblock", Stream::SourceIndex as u32),
    ];
    let sources = sources.iter().map(|source| &*source.0).zip(Stream::FirstSource as u32..);
    let (mut out, mut names, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    for (name, stream) in fixed.into_iter().chain(sources) {
        entries.push((hash::of_name(name.as_bytes()) & 0xffff, [names.len() as u32, stream]));
        names.extend(name.bytes().chain([0]));
    }
    out.words(&[INFO_VERSION, hash::crc(&identity), AGE]).extend(identity);
    out.words(&[names.len() as u32]).extend(names);
    hash::write_map(&mut out, &entries);
    out.words(&[0, HAS_IDS]);
    out
}
