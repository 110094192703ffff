//! `IDxcCompilerArgs`, and the older calls' separate parameters as one list of arguments.

use std::ffi::c_char;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::foreign::Reference;
use super::text::{self, Wide};
use crate::com::*;
use crate::raw;

const COMPILER_ARGS: Guid = Guid::new(0x73effe2a_70dc_45f8_9690_eff64c02429d);

/// `DxcDefine`.
#[repr(C)]
pub struct Define {
    name: *const Wide,
    value: *const Wide,
}

/// What `BuildArguments` takes. Any of them may be null.
pub struct Parameters {
    pub source_name: *const Wide,
    pub entry: *const Wide,
    pub profile: *const Wide,
    pub arguments: (*const *const Wide, u32),
    pub defines: (*const Define, u32),
}

impl Parameters {
    /// The entry point and the profile replace any that the arguments name.
    pub unsafe fn words(&self) -> Vec<String> {
        // SAFETY: each string is null or ends in a NUL, and each array has its count of items.
        let ([source_name, entry, profile], given, defines) = unsafe {
            (
                [self.source_name, self.entry, self.profile].map(|it| text::from_wide(it)),
                text::from_wide_array(self.arguments.0, self.arguments.1),
                define_words(self.defines.0, self.defines.1),
            )
        };
        let (mut words, mut replaced) = (Vec::from_iter(source_name), Vec::new());
        for (letter, value) in [('E', entry), ('T', profile)] {
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                words.extend([format!("-{letter}"), value]);
                replaced.push(letter);
            }
        }
        let mut given = given.into_iter();
        while let Some(word) = given.next() {
            match word.strip_prefix(['-', '/']).and_then(|it| it.strip_prefix(&replaced[..])) {
                Some("") => drop(given.next()),
                Some(joined) if !joined.contains('/') => {}
                _ => words.push(word),
            }
        }
        words.extend(defines);
        words
    }
}

unsafe fn define_words(defines: *const Define, count: u32) -> Vec<String> {
    let words = |define: &Define| {
        // SAFETY: each is null or ends in a NUL.
        let [name, value] = [define.name, define.value].map(|it| unsafe { text::from_wide(it) });
        Some(["-D".into(), name? + &value.map(|value| format!("={value}")).unwrap_or_default()])
    };
    // SAFETY: the caller promises `count` of them.
    unsafe { raw::slice(defines, count as usize) }.iter().filter_map(words).flatten().collect()
}

#[derive(Default)]
struct Words {
    strings: Vec<Vec<Wide>>,
    /// The start of each string.
    pointers: Vec<*const Wide>,
}

#[derive(Default)]
struct List(Mutex<Words>);

type This = Object<List>;

impl List {
    fn words(&self) -> MutexGuard<'_, Words> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, more: Vec<String>) -> HResult {
        let mut words = self.words();
        for string in more.iter().map(|word| text::to_wide(word)) {
            words.pointers.push(string.as_ptr());
            words.strings.push(string);
        }
        S_OK
    }
}

impl Class for List {
    fn implements(&self, interface: Guid) -> bool {
        interface == COMPILER_ARGS
    }
}

static METHODS: Methods<8> = interface![List: pointers, count, add_wide, add_utf8, add_defines];

pub fn create(words: Vec<String>) -> Reference {
    let list = List::default();
    list.add(words);
    Reference::new(&METHODS, list)
}

native_abi! {
    fn pointers(this: &This) -> *const *const Wide {
        this.state.words().pointers.as_ptr()
    }

    fn count(this: &This) -> u32 {
        this.state.words().pointers.len() as u32
    }

    fn add_wide(this: &This, words: *const *const Wide, count: u32) -> HResult {
        // SAFETY: the caller promises `count` strings.
        this.state.add(unsafe { text::from_wide_array(words, count) })
    }

    fn add_utf8(this: &This, words: *const *const c_char, count: u32) -> HResult {
        // SAFETY: the caller promises `count` strings, each null or ending in a NUL.
        this.state.add(unsafe {
            raw::slice(words, count as usize).iter().filter_map(|&word| Some(raw::text(word)?.into())).collect()
        })
    }

    fn add_defines(this: &This, defines: *const Define, count: u32) -> HResult {
        // SAFETY: the caller promises `count` of them.
        this.state.add(unsafe { define_words(defines, count) })
    }
}
