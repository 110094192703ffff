//! `IDxcCompiler3`, and the older `IDxcCompiler` and `IDxcCompiler2`.

use std::{io, ptr};

use ferrofx::dxc::{self, Arguments, Caller, Loader, Text, whole_container};

use super::arguments::{Define, Parameters};
use super::blob::{self, Borrowed};
use super::container::CONTAINER_INVALID;
use super::foreign::{FIRST_METHOD, Interface, Out, Reference, call};
use super::result::{Kind, Results};
use super::text::{self, Buffer, Wide};
use super::{utils, version};
use crate::com::*;
use crate::{COMPILER, raw};

const COMPILER_1: Guid = Guid::new(0x8c210bf3_011f_4422_8d70_6f9acb8db617);
const COMPILER_2: Guid = Guid::new(0xa005a9d9_b8bb_4594_b5c9_0e633bec4d37);
const COMPILER_3: Guid = Guid::new(0x228b4687_5a6a_4730_900c_9702b2203f54);

const LOAD_SOURCE: usize = FIRST_METHOD;

struct Compiler;

type Older = Object<TearOff<Compiler>>;

static METHODS: Methods<5> = interface![Compiler: compile, disassemble];
static OLDER_METHODS: Methods<7> = interface![TearOff<Compiler>: compile_blob, preprocess_blob, disassemble_blob, compile_with_debug];
static VERSION_METHODS: Methods<6> =
    interface![TearOff<Compiler>: version::number, version::compiler_flags, version::commit];
static VERSION_TEXT_METHODS: Methods<4> = interface![TearOff<Compiler>: version::description];

impl Class for Compiler {
    fn implements(&self, interface: Guid) -> bool {
        interface == COMPILER_3
    }

    fn tear_off(&self, interface: Guid) -> Option<&'static [*const ()]> {
        match interface {
            COMPILER_1 | COMPILER_2 => Some(&OLDER_METHODS.0),
            version::INFO_1 | version::INFO_2 => Some(&VERSION_METHODS.0),
            version::INFO_3 => Some(&VERSION_TEXT_METHODS.0),
            _ => None,
        }
    }
}

pub fn create() -> Reference {
    Reference::new(&METHODS, Compiler)
}

/// The caller's `IDxcIncludeHandler`. Without one, no file is read.
pub struct Handler(pub Option<Interface>);

impl Handler {
    fn blob(&self, path: &str) -> io::Result<Option<Reference>> {
        let handler = self.0.ok_or_else(|| io::Error::other("no include handler was given"))?;
        let (name, mut blob) = (text::to_wide(path), None);
        // SAFETY: the handler is alive, the name ends in a NUL, and it gives a reference to a blob or null.
        let result = unsafe {
            call!(handler, LOAD_SOURCE, (name.as_ptr() => *const Wide, &mut blob => &mut Option<Reference>) -> HResult)
        };
        if result < 0 {
            // What a failed call leaves there is not ours to release.
            std::mem::forget(blob.take());
        }
        Ok(blob)
    }
}

impl Loader for Handler {
    fn load(&mut self, path: &str) -> io::Result<Option<Text>> {
        // SAFETY: an include handler gives blobs.
        Ok(self.blob(path)?.map(|blob| unsafe { blob::text_of(*blob) }))
    }

    fn load_binary(&mut self, path: &str) -> io::Result<Option<Text>> {
        // SAFETY: an include handler gives blobs.
        Ok(self.blob(path)?.map(|blob| Box::new(unsafe { Borrowed::of(*blob) }) as Text))
    }

    fn load_in_any_case(&mut self, path: &str) -> io::Result<Option<Text>> {
        match self.0.is_some_and(utils::is_file_handler) {
            true => dxc::Files.load_in_any_case(path),
            false => Ok(None),
        }
    }
}

/// Parses arguments, and runs a job with them.
pub fn run(words: &[String], job: impl FnOnce(&Arguments) -> dxc::Outcome) -> Results {
    let results = raw::guarded(|| {
        Ok(match Arguments::parse(words.iter().map(String::as_str), Caller::Library) {
            Ok(arguments) => Results::of(job(&arguments), &arguments),
            Err(error) => Results::failure(E_INVALIDARG, error),
        })
    });
    results.unwrap_or_else(|error| Results::failure(E_FAIL, error))
}

fn compile_text(text: &[u8], words: &[String], handler: Option<Interface>) -> Results {
    run(words, |arguments| dxc::compile(&COMPILER, arguments, text, &mut Handler(handler)))
}

unsafe fn compile_in_blob(
    source: Option<Interface>,
    words: &[String],
    handler: Option<Interface>,
) -> Result<Results, HResult> {
    // SAFETY: the caller promises a blob.
    let text = unsafe { blob::text_of(source.ok_or(E_INVALIDARG)?) };
    Ok(compile_text((*text).as_ref(), words, handler))
}

fn listing(object: &[u8]) -> Result<Reference, HResult> {
    let text =
        raw::guarded(|| ferrofx::disassemble(&whole_container(object)?, &Default::default()));
    text.map(blob::utf8).or(Err(CONTAINER_INVALID))
}

native_abi! {
    fn compile(
        _this: &Object<Compiler>, source: Option<&Buffer>, words: *const *const Wide, count: u32,
        handler: Option<Interface>, interface: Option<&Guid>, out: Out,
    ) -> HResult {
        // SAFETY: the buffer has its bytes and the array its strings for the whole call, and `out` is null or the
        // caller's place for a result.
        unsafe {
            out.give(|| {
                let source = source.filter(|_| count == 0 || !words.is_null()).ok_or(E_INVALIDARG)?;
                let text = text::decode(source.bytes(), source.code_page);
                compile_text(&text, &text::from_wide_array(words, count), handler).into_object().query(interface)
            })
        }
    }

    fn disassemble(_this: &Object<Compiler>, object: Option<&Buffer>, interface: Option<&Guid>, out: Out) -> HResult {
        // SAFETY: the buffer has its bytes, and `out` is null or the caller's place for a result.
        unsafe {
            out.give(|| {
                let text = listing(object.ok_or(E_INVALIDARG)?.bytes())?;
                Results::new(S_OK, "").with_primary(Kind::DISASSEMBLY, text).into_object().query(interface)
            })
        }
    }

    fn compile_blob(
        this: &Older, source: Option<Interface>, source_name: *const Wide, entry: *const Wide,
        profile: *const Wide, words: *const *const Wide, word_count: u32, defines: *const Define,
        define_count: u32, handler: Option<Interface>, out: Out,
    ) -> HResult {
        // SAFETY: every pointer is passed on as the caller gave it, in the same role.
        unsafe {
            compile_with_debug(
                this, source, source_name, entry, profile, words, word_count, defines, define_count, handler, out,
                ptr::null_mut(), Out::NULL,
            )
        }
    }

    fn compile_with_debug(
        _this: &Older, source: Option<Interface>, source_name: *const Wide, entry: *const Wide,
        profile: *const Wide, words: *const *const Wide, word_count: u32, defines: *const Define,
        define_count: u32, handler: Option<Interface>, out: Out, debug_name: *mut *mut Wide, debug_blob: Out,
    ) -> HResult {
        let (arguments, defines) = ((words, word_count), (defines, define_count));
        // SAFETY: the strings and arrays are as the caller gave them, and each place is null or writable.
        unsafe {
            raw::store(debug_name, ptr::null_mut);
            debug_blob.set(None);
            out.give(|| {
                let words = Parameters { source_name, entry, profile, arguments, defines }.words();
                let results = compile_in_blob(source, &words, handler)?;
                if let Some(debug) = results.find(Kind::PDB) {
                    let name = debug.name.as_deref().unwrap_or_default();
                    raw::store(debug_name, || text::for_caller(&text::to_wide(name)));
                    debug_blob.set(Some(debug.blob.keep()));
                }
                Ok(results.into_object())
            })
        }
    }

    fn preprocess_blob(
        _this: &Older, source: Option<Interface>, source_name: *const Wide, words: *const *const Wide,
        word_count: u32, defines: *const Define, define_count: u32, handler: Option<Interface>, out: Out,
    ) -> HResult {
        let (arguments, defines, entry, profile) = ((words, word_count), (defines, define_count), ptr::null(), ptr::null());
        // SAFETY: the strings and arrays are as the caller gave them, and `out` is null or writable.
        unsafe {
            out.give(|| {
                let mut words = Parameters { source_name, entry, profile, arguments, defines }.words();
                words.push("-P".into());
                Ok(compile_in_blob(source, &words, handler)?.into_object())
            })
        }
    }

    fn disassemble_blob(_this: &Older, object: Option<Interface>, out: Out) -> HResult {
        // SAFETY: `object` is null or a blob, and `out` is null or the caller's place for one.
        unsafe {
            out.give(|| listing(Borrowed::of(object.ok_or(E_INVALIDARG)?).as_ref()))
        }
    }
}
